// Size classes over chunks, in arenas that nobody waits for.
//
// The holder of an arena may be stopped by a collection, interrupted by a signal or lost in a fork.
// So an allocation takes the first arena that is not held, and makes another if all are; a block
// whose arena is held is left in its inbox, for the holder to free.
#include "gc/heap/pool.h"

#include "gc/heap/pool_chunk.h"
#include "gc/os/lock.h"
#include "gc/os/memory.h"
#include "gc/os/message.h"

#include <string.h>

#define LARGEST_CELL (16 * TAM_KIB)
#define LARGEST_SHARED (2 * TAM_MIB)
#define LARGEST_WIPED (512 * TAM_KIB) // A larger block is zeroed by giving its pages back.
#define LARGEST_REQUEST ((size_t)1 << 47)

enum { CLASSES = 36, EMPTY_ROOM = TAM_POOL_SPANS - 1 };

struct tam_pool_arena {
    struct tam_pool_arena *next;
    bool held;
    void **inbox; // Blocks linked through their first word, and otherwise zero.
    size_t used_bytes;
    struct tam_pool_link *chunks;
    struct tam_pool_link *retired_chunks;
    struct tam_pool_link *chunks_by_room[TAM_POOL_SPANS];
    struct tam_pool_link *spans_by_class[CLASSES];
};

// Lists that only grow, at their ends.
static struct tam_pool_arena *arenas[TAM_POOL_KINDS];

#define CHUNK_OF_LINK(link, field)                                                                 \
    ((struct tam_pool_chunk *)((char *)(link)-offsetof(struct tam_pool_chunk, field)))

static void link_remove(struct tam_pool_link *link)
{
    if (!link->origin)
        return;
    __atomic_store_n(link->origin, link->next, __ATOMIC_RELEASE);
    if (link->next)
        link->next->origin = link->origin;
    link->origin = NULL;
}

// A reader that follows `next` sees a whole list at every instruction.
static void link_move(struct tam_pool_link *link, struct tam_pool_link **list)
{
    link_remove(link);
    link->next = *list;
    link->origin = list;
    if (link->next)
        link->next->origin = &link->next;
    __atomic_store_n(list, link, __ATOMIC_RELEASE);
}

// Cell sizes go up by 16 bytes to 128, then in four steps to each doubling. A multiple of a power
// of two stays one when it is rounded up to a cell size, which is what aligns cells.
static size_t step_of(size_t bytes)
{
    return bytes <= 128 ? TAM_POOL_ALIGNMENT : (size_t)1 << (61 - __builtin_clzll(bytes - 1));
}

static struct tam_pool_link **vacant_spans(struct tam_pool_arena *arena, size_t cell_bytes)
{
    int shift = __builtin_ctzll(step_of(cell_bytes));
    return &arena->spans_by_class[4 * (size_t)(shift - 4) + (cell_bytes >> shift) - 1];
}

static unsigned spans_for(size_t cell_bytes)
{
    return (unsigned)((cell_bytes + TAM_POOL_SPAN_BYTES - 1) / TAM_POOL_SPAN_BYTES);
}

static struct tam_pool_chunk *adopt(struct tam_pool_arena *arena, struct tam_pool_chunk *chunk)
{
    if (chunk) {
        chunk->arena = arena;
        link_move(&chunk->member, &arena->chunks);
    }
    return chunk;
}

static struct tam_pool_span *take_spans(struct tam_pool_arena *arena, unsigned count)
{
    unsigned room = count;
    while (room < EMPTY_ROOM && !arena->chunks_by_room[room])
        room++;
    struct tam_pool_link *fitting = arena->chunks_by_room[room];
    struct tam_pool_chunk *chunk =
        fitting ? CHUNK_OF_LINK(fitting, vacancy) : adopt(arena, tam_pool_chunk_map_shared());
    if (!chunk)
        return NULL;
    struct tam_pool_span *span = tam_pool_chunk_take(chunk, count);
    link_move(&chunk->vacancy, &arena->chunks_by_room[tam_pool_chunk_room(chunk)]);
    return span;
}

static struct tam_pool_span *open_span(struct tam_pool_arena *arena, size_t cell_bytes,
                                       size_t alignment)
{
    struct tam_pool_span *span;
    if (cell_bytes > LARGEST_SHARED || alignment > TAM_POOL_SPAN_BYTES) {
        struct tam_pool_chunk *chunk =
            adopt(arena, tam_pool_chunk_map_private(cell_bytes, alignment));
        span = chunk ? &chunk->spans[0] : NULL;
    } else {
        span = take_spans(arena, spans_for(cell_bytes));
    }
    if (!span)
        return NULL;
    span->cell_bytes = cell_bytes;
    span->capacity = 1;
    if (cell_bytes <= LARGEST_CELL) {
        span->capacity = (uint16_t)(TAM_POOL_SPAN_BYTES / cell_bytes);
        link_move(&span->vacancy, vacant_spans(arena, cell_bytes));
    }
    return span;
}

static void close_span(struct tam_pool_chunk *chunk, struct tam_pool_span *span)
{
    struct tam_pool_arena *arena = chunk->arena;
    unsigned count = spans_for(span->cell_bytes);
    link_remove(&span->vacancy);
    __atomic_store_n(&span->reach, 0, __ATOMIC_RELEASE);
    span->cell_bytes = 0;

    struct tam_pool_link **list = &arena->retired_chunks;
    if (!chunk->is_private) {
        tam_pool_chunk_give(chunk, span, count);
        unsigned room = tam_pool_chunk_room(chunk);
        if (room < EMPTY_ROOM || !arena->chunks_by_room[EMPTY_ROOM])
            list = &arena->chunks_by_room[room];
    }
    link_move(&chunk->vacancy, list);
}

static void add_used_bytes(struct tam_pool_arena *arena, size_t bytes)
{
    __atomic_store_n(&arena->used_bytes, arena->used_bytes + bytes, __ATOMIC_RELAXED);
}

// Takes the lowest free cell, which keeps the scanned part of the span short.
static void *take_cell(struct tam_pool_span *span)
{
    struct tam_pool_chunk *chunk = tam_pool_chunk_of(span);
    uint64_t *bitmap = chunk->allocated[span - chunk->spans];
    while (bitmap[span->full_words] == UINT64_MAX)
        span->full_words++;
    uint64_t *word = &bitmap[span->full_words];
    size_t cell = 64 * (size_t)span->full_words + (size_t)__builtin_ctzll(~*word);
    __atomic_store_n(word, *word | (*word + 1), __ATOMIC_RELAXED);

    if (++span->used == span->capacity)
        link_remove(&span->vacancy);
    __atomic_store_n(&span->reach, tam_max(span->reach, (cell + 1) * span->cell_bytes),
                     __ATOMIC_RELEASE);
    add_used_bytes(chunk->arena, span->cell_bytes);
    return span->begin + cell * span->cell_bytes;
}

struct place {
    struct tam_pool_chunk *chunk;
    struct tam_pool_span *span; // NULL if the address is in no cell.
    size_t cell;
};

static struct place locate(const void *address)
{
    struct tam_pool_chunk *chunk = tam_pool_chunk_of(address);
    if (!chunk)
        return (struct place){0};
    size_t index = (uintptr_t)address / TAM_POOL_SPAN_BYTES % TAM_POOL_SPANS;
    struct tam_pool_span *span = &chunk->spans[chunk->is_private ? 0 : index];
    size_t offset = (uintptr_t)address - (uintptr_t)span->begin;
    if (offset >= span->capacity * span->cell_bytes)
        return (struct place){0};
    return (struct place){chunk, span, offset / span->cell_bytes};
}

static struct place locate_in_block(const void *address)
{
    struct place place = locate(address);
    tam_check(place.span);
    return place;
}

static uint64_t *bitmap_word(struct place place)
{
    return &place.chunk->allocated[place.span - place.chunk->spans][place.cell / 64];
}

static char *cell_start(struct place place)
{
    return place.span->begin + place.cell * place.span->cell_bytes;
}

static void give_cell(struct place place)
{
    struct tam_pool_arena *arena = place.chunk->arena;
    struct tam_pool_span *span = place.span;
    uint64_t *word = bitmap_word(place);
    __atomic_store_n(word, *word & ~(UINT64_C(1) << place.cell % 64), __ATOMIC_RELAXED);
    span->full_words = (uint16_t)tam_min(span->full_words, place.cell / 64);
    add_used_bytes(arena, -span->cell_bytes);
    if (--span->used == 0)
        close_span(place.chunk, span);
    else if (!span->vacancy.origin)
        link_move(&span->vacancy, vacant_spans(arena, span->cell_bytes));
}

// Sequential consistency on `held` and `inbox`: of a thread that posts a block and one that leaves
// the arena, at least one sees what the other did.
static bool try_hold(struct tam_pool_arena *arena)
{
    return !__atomic_load_n(&arena->held, __ATOMIC_SEQ_CST) &&
           !__atomic_exchange_n(&arena->held, true, __ATOMIC_SEQ_CST);
}

static void empty_inbox(struct tam_pool_arena *arena)
{
    if (!__atomic_load_n(&arena->inbox, __ATOMIC_RELAXED))
        return;
    for (void **block = __atomic_exchange_n(&arena->inbox, NULL, __ATOMIC_ACQUIRE); block;) {
        void **next = *block;
        *block = NULL;
        give_cell(locate_in_block(block));
        block = next;
    }
}

// A collection may still have ranges of these chunks to scan, so they outlast it.
static void unmap_retired_chunks(struct tam_pool_arena *arena)
{
    if (!arena->retired_chunks || !tam_try_lock(&tam_collector_lock))
        return;
    while (arena->retired_chunks) {
        struct tam_pool_chunk *chunk = CHUNK_OF_LINK(arena->retired_chunks, vacancy);
        link_remove(&chunk->vacancy);
        link_remove(&chunk->member);
        tam_pool_chunk_unmap(chunk);
    }
    tam_unlock(&tam_collector_lock);
}

static void leave(struct tam_pool_arena *arena)
{
    do {
        empty_inbox(arena);
        unmap_retired_chunks(arena);
        __atomic_store_n(&arena->held, false, __ATOMIC_SEQ_CST);
    } while (__atomic_load_n(&arena->inbox, __ATOMIC_SEQ_CST) && try_hold(arena));
}

static struct tam_pool_arena *follow(struct tam_pool_arena *const *link)
{
    return __atomic_load_n(link, __ATOMIC_ACQUIRE);
}

static struct tam_pool_arena *hold_any_arena(enum tam_pool_kind kind)
{
    for (struct tam_pool_arena **link = &arenas[kind];; link = &follow(link)->next) {
        if (!follow(link)) {
            struct tam_pool_arena *none = NULL;
            struct tam_pool_arena *added = tam_os_map(sizeof *added);
            if (!added)
                return NULL;
            if (!__atomic_compare_exchange_n(link, &none, added, false, __ATOMIC_RELEASE,
                                             __ATOMIC_RELAXED))
                tam_os_unmap(added, sizeof *added);
        }
        if (try_hold(follow(link)))
            return follow(link);
    }
}

void *tam_pool_alloc(enum tam_pool_kind kind, size_t bytes, size_t alignment)
{
    if (bytes > LARGEST_REQUEST || alignment > LARGEST_REQUEST)
        return NULL;
    bytes = tam_align_up(tam_max(bytes, 1), tam_min(alignment, TAM_POOL_SPAN_BYTES));
    bytes = tam_align_up(bytes, bytes <= LARGEST_CELL ? step_of(bytes) : TAM_POOL_ALIGNMENT);

    struct tam_pool_arena *arena = hold_any_arena(kind);
    if (!arena)
        return NULL;
    struct tam_pool_span *span = NULL;
    if (bytes <= LARGEST_CELL)
        span = (struct tam_pool_span *)*vacant_spans(arena, bytes);
    if (!span)
        span = open_span(arena, bytes, alignment);
    void *block = span ? take_cell(span) : NULL;
    leave(arena);
    return block;
}

void tam_pool_free(void *block)
{
    struct place place = locate_in_block(block);
    size_t bytes = place.span->cell_bytes;
    if (bytes <= LARGEST_WIPED || !tam_os_release(block, tam_align_up(bytes, TAM_POOL_SPAN_BYTES)))
        memset(block, 0, bytes);

    struct tam_pool_arena *arena = place.chunk->arena;
    if (try_hold(arena)) {
        give_cell(place);
        leave(arena);
        return;
    }
    void **next = __atomic_load_n(&arena->inbox, __ATOMIC_RELAXED);
    do
        *(void **)block = next;
    while (!__atomic_compare_exchange_n(&arena->inbox, &next, block, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED));
    if (try_hold(arena))
        leave(arena);
}

size_t tam_pool_size(const void *block)
{
    struct place place = locate(block);
    if (!place.span || cell_start(place) != block ||
        !(__atomic_load_n(bitmap_word(place), __ATOMIC_RELAXED) >> place.cell % 64 & 1))
        return 0;
    return place.span->cell_bytes;
}

void *tam_pool_base(const void *address)
{
    return cell_start(locate_in_block(address));
}

size_t tam_pool_used_bytes(void)
{
    size_t bytes = 0;
    for (size_t kind = 0; kind < TAM_POOL_KINDS; kind++)
        for (struct tam_pool_arena *arena = follow(&arenas[kind]); arena;
             arena = follow(&arena->next))
            bytes += __atomic_load_n(&arena->used_bytes, __ATOMIC_RELAXED);
    return bytes;
}

void tam_pool_visit(tam_pool_visitor *visit, void *context)
{
    for (struct tam_pool_arena *arena = follow(&arenas[TAM_POOL_SCANNED]); arena;
         arena = follow(&arena->next))
        for (struct tam_pool_link *link = __atomic_load_n(&arena->chunks, __ATOMIC_ACQUIRE); link;
             link = __atomic_load_n(&link->next, __ATOMIC_ACQUIRE))
            tam_pool_chunk_visit(CHUNK_OF_LINK(link, member), visit, context);
}
