#include "gc/heap/pool_arena.h"

#include "gc/os/memory.h"
#include "gc/os/system.h"

#define LARGEST_REQUEST ((size_t)1 << 47)

enum {
    MOST_SPINS = 64, // A few microseconds, which is more than moving a batch of cells takes.
    SPANS_OF_A_BUSY_CLASS = 4, // Beside these, a span that is filled in vain wastes little.
    EAGER_ARENAS = 16,         // Beyond these, one is added only when all are held.
};

static struct tam_pool_arena *arenas[TAM_POOL_KINDS];

static struct tam_pool_arena **link_after(enum tam_pool_kind kind, struct tam_pool_arena *arena)
{
    return arena ? &arena->next : &arenas[kind];
}

struct tam_pool_arena *tam_pool_arena_after(enum tam_pool_kind kind, struct tam_pool_arena *arena)
{
    return __atomic_load_n(link_after(kind, arena), __ATOMIC_ACQUIRE);
}

// Returns the arena after `last`, which another thread may have added first.
static struct tam_pool_arena *add_arena(enum tam_pool_kind kind, struct tam_pool_arena *last)
{
    tam_pool_classes_init();
    struct tam_pool_arena *none = NULL;
    struct tam_pool_arena *added = tam_os_map(sizeof *added);
    if (!added)
        return NULL;
    added->kind = kind;
    added->random = tam_now_ns() ^ (uintptr_t)added;
    added->supply.arena = added;
    added->supply.is_for_malloc = kind == TAM_POOL_MALLOC;
    if (!__atomic_compare_exchange_n(link_after(kind, last), &none, added, false, __ATOMIC_RELEASE,
                                     __ATOMIC_RELAXED))
        tam_os_unmap(added, sizeof *added);
    return tam_pool_arena_after(kind, last);
}

static unsigned users_of(const struct tam_pool_arena *arena)
{
    return __atomic_load_n(&arena->users, __ATOMIC_RELAXED);
}

struct tam_pool_arena *tam_pool_arena_join(enum tam_pool_kind kind)
{
    struct tam_pool_arena *best = NULL;
    struct tam_pool_arena *last = NULL;
    size_t count = 0;
    TAM_FOR_EACH_ARENA (arena, kind) {
        if (!best || users_of(arena) < users_of(best))
            best = arena;
        last = arena;
        count++;
    }
    if ((!best || users_of(best)) && count < EAGER_ARENAS && (last = add_arena(kind, last)))
        best = last;
    if (best)
        __atomic_fetch_add(&best->users, 1, __ATOMIC_RELAXED);
    return best;
}

void tam_pool_arena_quit(struct tam_pool_arena *arena)
{
    __atomic_fetch_sub(&arena->users, 1, __ATOMIC_RELAXED);
}

// Sequential consistency on `held` and `inbox`: of a thread that posts a block and one that leaves
// the arena, at least one sees what the other did.
static bool try_hold(struct tam_pool_arena *arena)
{
    return !__atomic_load_n(&arena->held, __ATOMIC_SEQ_CST) &&
           !__atomic_exchange_n(&arena->held, true, __ATOMIC_SEQ_CST);
}

static bool hold_soon(struct tam_pool_arena *arena)
{
    for (int spins = 0; !try_hold(arena); spins++) {
        if (spins == MOST_SPINS)
            return false;
        tam_cpu_relax();
    }
    return true;
}

struct tam_pool_arena *tam_pool_arena_hold(enum tam_pool_kind kind,
                                           struct tam_pool_arena *preferred)
{
    if (preferred && hold_soon(preferred))
        return preferred;
    for (struct tam_pool_arena *arena = NULL;;) {
        struct tam_pool_arena *next = tam_pool_arena_after(kind, arena);
        arena = next ? next : add_arena(kind, arena);
        // Blocks that lie among another thread's would share cache lines with them.
        if (!arena || (!(preferred && users_of(arena)) && try_hold(arena)))
            return arena;
    }
}

static void add_used_bytes(struct tam_pool_arena *arena, size_t bytes)
{
    __atomic_store_n(&arena->used_bytes, arena->used_bytes + bytes, __ATOMIC_RELAXED);
}

static struct tam_pool_span *vacant_span(struct tam_pool_arena *arena, size_t size_class)
{
    struct tam_pool_link *list = &arena->vacant_spans[size_class];
    if (list->next)
        return TAM_POOL_MEMBER(list->next, struct tam_pool_span, vacancy);
    bool is_for_malloc = arena->kind == TAM_POOL_MALLOC;
    char *begin = tam_pool_supply_span(
        &arena->supply, is_for_malloc && arena->open_spans[size_class] >= SPANS_OF_A_BUSY_CLASS);
    if (!begin)
        return NULL;
    struct tam_pool_span *span = tam_pool_span_of(begin);
    // With its top bit set, a seal is no address.
    tam_pool_span_open(span, arena, size_class,
                       is_for_malloc ? tam_random(&arena->random) | UINT64_C(1) << 63 : 0);
    tam_pool_link_append(list, &span->vacancy);
    arena->open_spans[size_class]++;
    return span;
}

size_t tam_pool_arena_take_cells(struct tam_pool_arena *arena, size_t size_class, size_t count,
                                 void **top)
{
    size_t taken = 0;
    // No span is opened for cells that may not be needed.
    for (struct tam_pool_span *span; taken < count &&
                                     (!taken || arena->vacant_spans[size_class].next) &&
                                     (span = vacant_span(arena, size_class));) {
        size_t share = tam_min(count - taken, span->vacant);
        tam_pool_span_take(span, share, top - taken);
        taken += share;
        if (!span->vacant)
            tam_pool_link_remove(&span->vacancy);
    }
    add_used_bytes(arena, taken * tam_pool_class_bytes[size_class]);
    return taken;
}

static TAM_NOINLINE void close_span(struct tam_pool_arena *arena, struct tam_pool_span *span)
{
    tam_pool_link_remove(&span->vacancy);
    __atomic_store_n(&span->reach, 0, __ATOMIC_RELEASE);
    arena->open_spans[span->size_class]--;
    tam_pool_supply_return_pages(&arena->supply, tam_pool_span_address(span), TAM_POOL_SPAN_PAGES);
}

// Frees the first cell and any that follow it from the same span, and returns how many. A span that
// was full goes last, so that it has more free cells by the time that its turn comes.
TAM_INLINE size_t give_neighbours(struct tam_pool_arena *arena, struct tam_pool_span *span,
                                  void *const *cells, size_t most)
{
    size_t count = tam_pool_span_give(span, cells, most);
    if (tam_unlikely(span->vacant == span->capacity))
        close_span(arena, span);
    else if (span->vacant == count)
        tam_pool_link_append(&arena->vacant_spans[span->size_class], &span->vacancy);
    return count;
}

static void set_length(const char *begin, size_t pages)
{
    __atomic_store_n(&tam_pool_chunk_around(begin)->pages.lengths[tam_pool_page_of(begin)],
                     (uint16_t)pages, __ATOMIC_RELEASE);
}

char *tam_pool_block_enter(char *begin, size_t bytes)
{
    begin = tam_pool_keep_in_sight(begin);
    set_length(begin, bytes / TAM_POOL_PAGE);
    return begin;
}

struct tam_pool_grant tam_pool_arena_take(struct tam_pool_arena *arena, size_t bytes,
                                          size_t alignment)
{
    struct tam_pool_grant grant = {0};
    if (bytes > LARGEST_REQUEST || alignment > LARGEST_REQUEST)
        return grant;
    bytes = tam_max(bytes, 1);
    size_t size_class = tam_pool_class_aligned(bytes, alignment);
    if (size_class) {
        void *cell = NULL;
        tam_pool_arena_take_cells(arena, size_class, 1, &cell + 1);
        return (struct tam_pool_grant){cell, tam_pool_class_bytes[size_class]};
    }
    bytes = tam_align_up(bytes, TAM_POOL_PAGE);
    bool is_private = bytes > TAM_POOL_LARGEST_SHARED || alignment > TAM_POOL_LARGEST_SHARED / 2;
    grant = is_private ? tam_pool_supply_private(&arena->supply, bytes, alignment)
                       : tam_pool_supply_pages(&arena->supply, bytes / TAM_POOL_PAGE,
                                               tam_max(alignment / TAM_POOL_PAGE, 1));
    if (!grant.begin)
        return grant;
    grant.begin = tam_pool_keep_in_sight(grant.begin);
    if (is_private)
        __atomic_store_n(&tam_pool_chunk_before(grant.begin)->block_bytes, bytes, __ATOMIC_RELEASE);
    else
        set_length(grant.begin, bytes / TAM_POOL_PAGE);
    add_used_bytes(arena, bytes);
    return grant;
}

TAM_INLINE struct tam_pool_block block_in(struct tam_pool_chunk *chunk, const void *address)
{
    struct tam_pool_block block = {.chunk = chunk};
    if (chunk->block_offset) {
        block.begin = (char *)chunk + chunk->block_offset;
        block.bytes = __atomic_load_n(&chunk->block_bytes, __ATOMIC_ACQUIRE);
    } else if (tam_pool_chunk_around(address) != chunk) {
        return (struct tam_pool_block){0};
    } else if (tam_pool_span_reaches(tam_pool_span_of(address), address)) {
        block.span = tam_pool_span_of(address);
        block.begin = tam_pool_cell_around(block.span, address);
        block.bytes = block.span->cell_bytes;
    } else {
        size_t page = tam_pool_page_of(address);
        if (!chunk->pages.lengths[page])
            page = tam_pool_chunk_block_around(chunk, page);
        block.begin = tam_pool_page_address(chunk, page);
        block.bytes = (size_t)chunk->pages.lengths[page] * TAM_POOL_PAGE;
    }
    bool is_freed =
        block.bytes & (chunk->block_offset ? 1 : (size_t)TAM_POOL_FREED * TAM_POOL_PAGE);
    if (is_freed || (uintptr_t)address - (uintptr_t)block.begin >= block.bytes)
        return (struct tam_pool_block){0};
    return block;
}

struct tam_pool_block tam_pool_block_around(const void *address)
{
    struct tam_pool_chunk *chunk = tam_pool_chunk_containing(address);
    return chunk ? block_in(chunk, address) : (struct tam_pool_block){0};
}

struct tam_pool_block tam_pool_block_at(const void *address)
{
    struct tam_pool_chunk *chunk = tam_pool_chunk_before(address);
    if (!chunk)
        return (struct tam_pool_block){0};
    struct tam_pool_block block = block_in(chunk, address);
    block.begin = block.begin == address ? block.begin : NULL;
    return block;
}

bool tam_pool_block_withdraw(struct tam_pool_block block)
{
    if (block.span) {
        ((tam_word *)block.begin)[1] = block.span->seal;
        return true;
    }
    if (block.chunk->block_offset)
        return !(__atomic_fetch_or(&block.chunk->block_bytes, 1, __ATOMIC_ACQ_REL) & 1);
    uint16_t *length = &block.chunk->pages.lengths[tam_pool_page_of(block.begin)];
    return !(__atomic_fetch_or(length, TAM_POOL_FREED, __ATOMIC_ACQ_REL) & TAM_POOL_FREED);
}

// For any withdrawn block.
static void give(struct tam_pool_arena *arena, char *begin)
{
    struct tam_pool_chunk *chunk = tam_pool_chunk_before(begin);
    if (chunk->block_offset) {
        size_t bytes = __atomic_exchange_n(&chunk->block_bytes, 0, __ATOMIC_RELAXED) - 1;
        add_used_bytes(arena, -bytes);
        tam_pool_supply_return_private(&arena->supply, chunk, bytes);
    } else if (tam_pool_span_of(begin)->reach) {
        add_used_bytes(arena, -(size_t)tam_pool_span_of(begin)->cell_bytes);
        give_neighbours(arena, tam_pool_span_of(begin), &(void *){begin}, 1);
    } else {
        size_t pages = chunk->pages.lengths[tam_pool_page_of(begin)] % TAM_POOL_FREED;
        set_length(begin, 0);
        add_used_bytes(arena, -pages * TAM_POOL_PAGE);
        tam_pool_supply_return_pages(&arena->supply, begin, pages);
    }
}

static void empty_inbox(struct tam_pool_arena *arena)
{
    for (void **block = __atomic_exchange_n(&arena->inbox, NULL, __ATOMIC_ACQUIRE); block;) {
        void **next = *block;
        *block = NULL;
        give(arena, (char *)block);
        block = next;
    }
}

void tam_pool_arena_leave(struct tam_pool_arena *arena)
{
    do {
        if (tam_unlikely(__atomic_load_n(&arena->inbox, __ATOMIC_RELAXED)))
            empty_inbox(arena);
        if (tam_unlikely(arena->supply.retired_chunks.next))
            tam_pool_supply_unmap_retired(&arena->supply);
        __atomic_store_n(&arena->held, false, __ATOMIC_SEQ_CST);
    } while (__atomic_load_n(&arena->inbox, __ATOMIC_SEQ_CST) && try_hold(arena));
}

// The blocks are linked from the first to the last.
static void post(struct tam_pool_arena *arena, void **first, void **last)
{
    void **next = __atomic_load_n(&arena->inbox, __ATOMIC_RELAXED);
    do
        *last = next;
    while (!__atomic_compare_exchange_n(&arena->inbox, &next, first, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED));
    if (try_hold(arena))
        tam_pool_arena_leave(arena);
}

void tam_pool_block_return(struct tam_pool_block block)
{
    struct tam_pool_arena *arena = block.chunk->arena;
    if (!try_hold(arena)) {
        post(arena, (void **)block.begin, (void **)block.begin);
        return;
    }
    give(arena, block.begin);
    tam_pool_arena_leave(arena);
}

// These two deal with those of the cells that belong to the arena, and return how many others they
// leave at the start of the array.

static size_t give_cells(struct tam_pool_arena *arena, void **cells, size_t count)
{
    size_t cell_bytes = tam_pool_span_of(cells[0])->cell_bytes;
    size_t others = 0;
    for (size_t i = 0; i < count;) {
        struct tam_pool_span *span = tam_pool_span_of(cells[i]);
        if (tam_unlikely(span->arena != arena))
            cells[others++] = cells[i++];
        else
            i += give_neighbours(arena, span, cells + i, count - i);
    }
    add_used_bytes(arena, -(count - others) * cell_bytes);
    tam_pool_arena_leave(arena);
    return others;
}

static size_t post_cells(struct tam_pool_arena *arena, void **cells, size_t count)
{
    void **last = cells[0];
    void **first = NULL;
    size_t others = 0;
    for (size_t i = 0; i < count; i++) {
        void **cell = cells[i];
        if (tam_pool_span_of(cell)->arena != arena) {
            cells[others++] = cell;
        } else {
            *cell = first;
            first = cell;
        }
    }
    post(arena, first, last);
    return others;
}

void tam_pool_cells_return(void **cells, size_t count)
{
    while (count) {
        struct tam_pool_arena *arena = tam_pool_span_of(cells[0])->arena;
        count = try_hold(arena) ? give_cells(arena, cells, count) : post_cells(arena, cells, count);
    }
}

static bool resize_pages(struct tam_pool_supply *supply, struct tam_pool_block block, size_t bytes)
{
    size_t pages = bytes / TAM_POOL_PAGE;
    size_t old_pages = block.bytes / TAM_POOL_PAGE;
    if (pages > old_pages &&
        (bytes > TAM_POOL_LARGEST_SHARED ||
         !tam_pool_supply_pages_at(supply, block.chunk, tam_pool_page_of(block.begin) + old_pages,
                                   pages - old_pages)))
        return false;
    set_length(block.begin, pages);
    if (pages < old_pages)
        tam_pool_supply_return_pages(supply, block.begin + bytes, old_pages - pages);
    return true;
}

char *tam_pool_block_resize(struct tam_pool_block block, size_t bytes)
{
    struct tam_pool_arena *arena = block.chunk->arena;
    if (bytes > LARGEST_REQUEST || !hold_soon(arena))
        return NULL;
    bytes = tam_align_up(bytes, TAM_POOL_PAGE);
    char *begin = NULL;
    if (block.chunk->block_offset)
        begin = tam_pool_supply_resize(&arena->supply, block.chunk, bytes);
    else if (resize_pages(&arena->supply, block, bytes))
        begin = block.begin;
    if (begin)
        add_used_bytes(arena, bytes - block.bytes);
    tam_pool_arena_leave(arena);
    return begin;
}

bool tam_pool_trim(enum tam_pool_kind kind)
{
    bool had_any = false;
    TAM_FOR_EACH_ARENA (arena, kind) {
        if (!hold_soon(arena))
            continue;
        had_any |= tam_pool_supply_trim(&arena->supply);
        tam_pool_arena_leave(arena);
    }
    return had_any;
}
