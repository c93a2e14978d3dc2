#include "gc/malloc/blocks.h"

#include "gc/heap/extent.h"
#include "gc/heap/pool_arena.h"
#include "gc/inspect/linux/lost/stacks.h"
#include "gc/malloc/collect.h"
#include "gc/malloc/mode.h"
#include "gc/malloc/service.h"
#include "gc/os/memory.h"
#include "gc/os/message.h"

#include <errno.h>
#include <string.h>

// A larger block is unlikely to stay with the process, and is wiped by giving its pages back.
#define LARGEST_WIPED (32 * TAM_MIB)
#define LARGEST_CLEARED_BLINDLY (256 * TAM_KIB) // Whether or not its pages have been touched.

static _Thread_local bool is_unwinding; // What is allocated meanwhile gets no stack.

const struct tam_malloc_service tam_malloc_service_1 = {tam_pool_admit_collector,
                                                        tam_pool_visit_malloc};

const struct tam_pool_space *tam_malloc_start(void)
{
    tam_malloc_choose_mode(true);
    return &tam_pool_space;
}

static bool is_wiping(void)
{
    return __atomic_load_n(&tam_pool_space.wipes_malloc, __ATOMIC_RELAXED);
}

static struct tam_malloc_tag *tag_of(struct tam_pool_block block)
{
    return (struct tam_malloc_tag *)(block.begin + block.bytes) - 1;
}

TAM_INLINE void note_allocated(struct tam_pool_block block, size_t bytes, void *const *frame)
{
    if (tam_likely(!tam_malloc_mode.tag_bytes))
        return;
    *tag_of(block) = (struct tam_malloc_tag){0};
    if (!tam_malloc_mode.checks_leaks || is_unwinding)
        return;
    int saved_errno = errno;
    is_unwinding = true;
    *tag_of(block) = (struct tam_malloc_tag){(uint32_t)bytes, tam_stack_number(frame)};
    is_unwinding = false;
    errno = saved_errno;
}

static void wipe_pages(char *begin, size_t bytes)
{
    if (bytes <= LARGEST_WIPED || !tam_os_release(begin, bytes))
        tam_pool_wipe(begin, bytes);
}

static TAM_NOINLINE char *take_pages(size_t bytes, size_t alignment, bool zeroed)
{
    struct tam_pool_grant grant = {alignment <= TAM_POOL_PAGE ? tam_malloc_take_run(bytes) : NULL,
                                   bytes};
    struct tam_pool_arena *arena = grant.begin ? NULL : tam_malloc_hold_arena();
    if (arena) {
        grant = tam_pool_arena_take(arena, bytes, alignment);
        tam_pool_arena_leave(arena);
    }
    if (!zeroed || !grant.begin)
        return grant.begin;
    if (bytes <= LARGEST_CLEARED_BLINDLY)
        memset(grant.begin, 0, grant.stale_bytes);
    else
        wipe_pages(grant.begin, grant.stale_bytes);
    return grant.begin;
}

// Only the block's bounds are filled in.
TAM_INLINE struct tam_pool_block try_to_take(size_t bytes, size_t alignment, bool zeroed)
{
    size_t size_class = alignment <= TAM_POOL_ALIGNMENT && bytes <= TAM_POOL_LARGEST_CELL
                            ? tam_pool_class_for(bytes)
                            : tam_pool_class_aligned(tam_max(bytes, 1), alignment);
    if (!size_class) {
        bytes = tam_align_up(tam_max(bytes, 1), TAM_POOL_PAGE);
        return (struct tam_pool_block){.begin = take_pages(bytes, alignment, zeroed),
                                       .bytes = bytes};
    }
    struct tam_pool_block block = {.begin = tam_malloc_take_cell(size_class),
                                   .bytes = tam_pool_class_bytes[size_class]};
    if (zeroed && block.begin)
        memset(block.begin, 0, block.bytes);
    return block;
}

static TAM_COLD struct tam_pool_block take_at_last(size_t bytes, size_t alignment, bool zeroed)
{
    if (tam_malloc_mode.collects)
        tam_malloc_collect();
    tam_malloc_trim();
    struct tam_pool_block block = try_to_take(bytes, alignment, zeroed);
    if (!block.begin)
        errno = ENOMEM;
    return block;
}

// No memory could hold what this would make overflow.
static size_t with_tag(size_t bytes)
{
    return tam_min(bytes, PTRDIFF_MAX) + tam_malloc_mode.tag_bytes;
}

static void pace(size_t bytes)
{
    if (tam_unlikely(tam_malloc_mode.collects))
        tam_malloc_pace(bytes);
}

void *tam_malloc_allocate(size_t bytes, size_t alignment, bool zeroed, void *const *frame)
{
    if (tam_unlikely(!tam_malloc_mode.is_chosen))
        tam_malloc_choose_mode(false);
    pace(with_tag(bytes));
    struct tam_pool_block block = try_to_take(with_tag(bytes), alignment, zeroed);
    if (tam_unlikely(!block.begin))
        block = take_at_last(with_tag(bytes), alignment, zeroed);
    if (block.begin)
        note_allocated(block, bytes, frame ? frame : __builtin_frame_address(0));
    return block.begin;
}

static TAM_COLD __attribute__((noreturn)) void refuse(const char *call, void *address)
{
    char *begin;
    char *end;
    if (tam_heap_extent(address, &begin, &end))
        tam_fatal(
            "%s(%p): invalid pointer: it is to a collected object, not to a block from malloc",
            call, address);
    if (tam_pool_size(address))
        tam_fatal("%s(%p): invalid pointer: the block is from tamis_pool_alloc", call, address);
    if (tam_pool_has_span(address) && tam_pool_span_has_cell(tam_pool_span_of(address), address))
        tam_fatal("%s(%p): double free: the block was freed already", call, address);
    if (tam_pool_extent(address, &begin, &end) && begin != address)
        tam_fatal("%s(%p): invalid pointer: it is %zu bytes into the block at %p", call, address,
                  (size_t)((char *)address - begin), (void *)begin);
    tam_fatal("%s(%p): invalid pointer or double free: no block from malloc is in use there", call,
              address);
}

// A cell's chunk is left out.
TAM_INLINE struct tam_pool_block block_in_use(const char *call, void *begin)
{
    if (tam_malloc_is_live_cell(begin) && tam_pool_span_of(begin)->malloc_class) {
        struct tam_pool_span *span = tam_pool_span_of(begin);
        return (struct tam_pool_block){.begin = begin, .bytes = span->cell_bytes, .span = span};
    }
    struct tam_pool_block block = tam_pool_block_at(begin);
    if (!block.begin || block.span || block.chunk->arena->kind != TAM_POOL_MALLOC)
        refuse(call, begin);
    return block;
}

TAM_INLINE void release_pages(struct tam_pool_block block)
{
    if (is_wiping())
        wipe_pages(block.begin, block.bytes);
    if (!tam_pool_block_withdraw(block))
        refuse("free", block.begin);
    tam_malloc_give_run(block);
}

TAM_INLINE void release(struct tam_pool_block block)
{
    if (!block.span) {
        release_pages(block);
        return;
    }
    if (is_wiping())
        memset(block.begin, 0, block.bytes);
    tam_malloc_give_cell(block.span, block.begin);
}

void tam_malloc_free(void *begin)
{
    release(block_in_use("free", begin));
}

// Whether a block that keeps its place is shrinking is not known. But one that grows by small steps
// must not have all of its slack read each time, so this goes on only if it meets something.
static void wipe_slack(char *begin, size_t bytes)
{
    static const char zeros[256];
    if (memcmp(begin, zeros, tam_min(bytes, sizeof zeros)) != 0)
        tam_pool_wipe(begin, bytes);
}

// A small block does not keep a mapping to itself, as a process may have only so many.
static bool is_worth_its_pages(struct tam_pool_block block, size_t bytes)
{
    return !block.span && bytes > (block.chunk->block_offset ? TAM_POOL_LARGEST_SHARED / 8
                                                             : TAM_POOL_LARGEST_CELL);
}

// Returns no block if it would have to be copied.
TAM_INLINE struct tam_pool_block resize_uncopied(struct tam_pool_block block, size_t bytes)
{
    size_t needed = with_tag(bytes);
    if (tam_malloc_still_suits(block.bytes, needed)) {
        if (is_wiping())
            wipe_slack(block.begin + bytes, block.bytes - needed);
        return block;
    }
    if (!is_worth_its_pages(block, needed))
        return (struct tam_pool_block){0};
    if (is_wiping() && needed < block.bytes)
        tam_pool_wipe(block.begin + bytes, block.bytes - bytes);
    return (struct tam_pool_block){.begin = tam_pool_block_resize(block, needed),
                                   .bytes = tam_align_up(needed, TAM_POOL_PAGE)};
}

// Cells come in sizes that spread the cost of copying. Pages get an eighth to spare.
TAM_INLINE struct tam_pool_block take_for_copy(size_t old_bytes, size_t needed)
{
    bool grows_by_pages = needed > old_bytes && needed > TAM_POOL_LARGEST_CELL;
    size_t wanted = grows_by_pages ? tam_max(needed, old_bytes + old_bytes / 8) : needed;
    struct tam_pool_block block = try_to_take(wanted, TAM_POOL_ALIGNMENT, false);
    return block.begin ? block : take_at_last(needed, TAM_POOL_ALIGNMENT, false);
}

void *tam_malloc_resize(void *begin, size_t bytes)
{
    struct tam_pool_block old = block_in_use("realloc", begin);
    pace(tam_saturating_sub(with_tag(bytes), old.bytes));
    struct tam_pool_block block = resize_uncopied(old, bytes);
    bool copies = false;
    if (!block.begin) {
        block = take_for_copy(old.bytes, with_tag(bytes));
        copies = block.begin;
    }
    if (!block.begin && with_tag(bytes) > old.bytes)
        return NULL;
    block = block.begin ? block : old; // Shrinking cannot fail.
    if (copies) {
        memcpy(block.begin, begin, tam_min(bytes, old.bytes - tam_malloc_mode.tag_bytes));
        release(old);
    }
    note_allocated(block, bytes, __builtin_frame_address(0));
    return block.begin;
}

// To the leak check, a pointer into the slack is none to the block. So the program is offered none.
size_t tam_malloc_usable_bytes(void *begin)
{
    struct tam_pool_block block = block_in_use("malloc_usable_size", begin);
    size_t room = block.bytes - tam_malloc_mode.tag_bytes;
    return tam_malloc_mode.checks_leaks ? tam_malloc_asked_bytes(*tag_of(block), room) : room;
}

bool tam_malloc_trim(void)
{
    size_t held_before = tam_os_mapped_bytes();
    tam_malloc_empty_cache();
    return tam_pool_trim(TAM_POOL_MALLOC) || tam_os_mapped_bytes() < held_before;
}

struct tam_malloc_usage tam_malloc_usage(void)
{
    tam_malloc_empty_cache();
    struct tam_malloc_usage usage = {.used_bytes = tam_pool_used_bytes(TAM_POOL_MALLOC)};
    size_t taken = 0;
    TAM_FOR_EACH_ARENA (arena, TAM_POOL_MALLOC) {
        taken += __atomic_load_n(&arena->supply.taken_bytes, __ATOMIC_RELAXED);
        usage.idle_bytes += __atomic_load_n(&arena->supply.idle_bytes, __ATOMIC_RELAXED);
    }
    usage.free_bytes = tam_saturating_sub(taken, usage.used_bytes) + usage.idle_bytes;
    return usage;
}
