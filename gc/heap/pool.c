#include "gc/heap/pool.h"

#include "gc/heap/pool_arena.h"
#include "gc/os/memory.h"
#include "gc/os/message.h"

#include <string.h>

enum {
    BRIDGED_GAP = 2048, // Zeros between two blocks that are scanned to make one range of both.
    // A kind that uses more is reported in whole chunks. Those make long ranges that seldom change,
    // and of such a range a pause reads only the written pages.
    MOST_BYTES_REPORTED_EXACTLY = 2 * 1024 * 1024,
};

void *tam_pool_alloc(enum tam_pool_kind kind, size_t bytes, size_t alignment)
{
    tam_assert(kind != TAM_POOL_MALLOC);
    struct tam_pool_arena *arena = tam_pool_arena_hold(kind, NULL);
    if (!arena)
        return NULL;
    void *block = tam_pool_arena_take(arena, bytes, alignment).begin;
    tam_pool_arena_leave(arena);
    return block;
}

// With AVX-512, even a memset of nothing is slow on a page that cannot yet be written.
static void clear_between(char *begin, const char *end)
{
    if (begin < end)
        memset(begin, 0, (size_t)(end - begin));
}

void tam_pool_wipe(void *begin, size_t bytes)
{
    if (bytes <= TAM_POOL_LARGEST_CELL) {
        memset(begin, 0, bytes);
        return;
    }
    // Neighbouring pages are cleared in one call, which is much the quicker.
    char *done = begin;
    char *end = done + bytes;
    for (char *at = begin; at < end;) {
        size_t step = tam_min((size_t)(end - at), TAM_POOL_PAGE - (uintptr_t)at % TAM_POOL_PAGE);
        if (!at[0] && memcmp(at, at + 1, step - 1) == 0) {
            clear_between(done, at);
            done = at + step;
        }
        at += step;
    }
    clear_between(done, end);
}

void tam_pool_start_wiping_malloc(void)
{
    __atomic_store_n(&tam_pool_space.wipes_malloc, true, __ATOMIC_RELAXED);
}

void tam_pool_admit_collector(struct tam_lock *collector_lock)
{
    tam_pool_start_wiping_malloc();
    tam_pool_supply_respect(collector_lock);
}

void tam_pool_free(void *begin)
{
    struct tam_pool_block block = tam_pool_block_at(begin);
    tam_check(block.begin);
    // A private chunk is not used again.
    if (!block.chunk->block_offset)
        tam_pool_wipe(begin, block.bytes);
    tam_check(tam_pool_block_withdraw(block));
    tam_pool_block_return(block);
}

size_t tam_pool_size(const void *begin)
{
    struct tam_pool_block block = tam_pool_block_at(begin);
    return block.begin && block.chunk->arena->kind != TAM_POOL_MALLOC ? block.bytes : 0;
}

void *tam_pool_base(const void *address)
{
    char *begin = tam_pool_block_around(address).begin;
    tam_check(begin);
    return begin;
}

bool tam_pool_extent(const void *address, char **begin, char **end)
{
    struct tam_pool_block block = tam_pool_block_around(address);
    if (!block.begin)
        return false;
    *begin = block.begin;
    *end = block.begin + block.bytes;
    return true;
}

size_t tam_pool_used_bytes(enum tam_pool_kind kind)
{
    size_t bytes = 0;
    TAM_FOR_EACH_ARENA (arena, kind)
        bytes += __atomic_load_n(&arena->used_bytes, __ATOMIC_RELAXED);
    return bytes;
}

// Ranges in address order, which are joined before they are passed on.
struct joiner {
    tam_pool_visitor *visit;
    void *context;
    const char *begin;
    const char *end;
};

static void pass_on(struct joiner *joiner)
{
    if (joiner->begin != joiner->end)
        joiner->visit(joiner->begin, joiner->end, joiner->context);
}

static void join(struct joiner *joiner, const char *begin, size_t bytes)
{
    if (!bytes)
        return;
    if ((uintptr_t)begin - (uintptr_t)joiner->end > BRIDGED_GAP) {
        pass_on(joiner);
        joiner->begin = begin;
    }
    joiner->end = begin + bytes;
}

static void join_blocks(struct joiner *joiner, const struct tam_pool_chunk *chunk)
{
    for (size_t page = 0; page < TAM_POOL_PAGES; page++) {
        const char *begin = tam_pool_page_address(chunk, page);
        size_t length = __atomic_load_n(&chunk->pages.lengths[page], __ATOMIC_RELAXED);
        join(joiner, begin, length % TAM_POOL_FREED * TAM_POOL_PAGE);
        if (page % TAM_POOL_SPAN_PAGES == 0)
            join(joiner, begin, __atomic_load_n(&tam_pool_span_of(begin)->reach, __ATOMIC_ACQUIRE));
    }
}

static void visit_kind(enum tam_pool_kind kind, tam_pool_visitor *visit, void *context)
{
    if (!tam_pool_arena_after(kind, NULL))
        return;
    struct joiner joiner = {.visit = visit, .context = context};
    bool is_exact = tam_pool_used_bytes(kind) <= MOST_BYTES_REPORTED_EXACTLY;
    TAM_FOR_EACH_POOL_CHUNK (chunk) {
        if (chunk->arena->kind != kind)
            continue;
        if (chunk->block_offset) {
            // From the header on, which makes the range's start as round as it can be.
            size_t bytes = __atomic_load_n(&chunk->block_bytes, __ATOMIC_ACQUIRE);
            if (bytes && bytes % 2 == 0)
                join(&joiner, (char *)chunk, chunk->block_offset + bytes);
        } else if (is_exact) {
            join_blocks(&joiner, chunk);
        } else {
            join(&joiner, (char *)chunk, TAM_POOL_CHUNK_BYTES);
        }
    }
    pass_on(&joiner);
}

void tam_pool_visit(tam_pool_visitor *visit, void *context)
{
    visit_kind(TAM_POOL_SCANNED, visit, context);
}

void tam_pool_visit_malloc(tam_pool_visitor *visit, void *context)
{
    visit_kind(TAM_POOL_MALLOC, visit, context);
}
