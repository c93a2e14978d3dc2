#include "gc/malloc/cache.h"

#include "gc/malloc/mode.h"
#include "roots/threads/linux/libc.h"

#include <pthread.h>
#include <string.h>

enum {
    MOST_CELLS = 128, // In a bin, like the next two.
    LEAST_CELLS = 4,
    BIN_BYTES = 16 * 1024,
    LARGEST_CACHED_RUN = 128 * 1024,
    // libc frees a few blocks after a thread's last destructor and before it says that the thread
    // is exiting. That is too late for a cache to be undone.
    FREES_WITHOUT_CACHE = 8,
    OVERFLOWS_OF_A_TEARDOWN = 16,
};

static struct tam_malloc_cache no_cache;

_Thread_local struct tam_malloc_cache *tam_malloc_fast_cache = &no_cache;

static _Thread_local struct {
    struct tam_malloc_cache *cache;
    unsigned uncached_frees;
    bool goes_without; // It is making its cache, or it is exiting.
} own;

static pthread_key_t exit_key;
static bool has_exit_key;

static uint32_t capacity_for(size_t size_class)
{
    return (uint32_t)tam_min(tam_max(BIN_BYTES / tam_pool_class_bytes[size_class], LEAST_CELLS),
                             MOST_CELLS);
}

static void return_oldest(struct tam_malloc_bin *bin, uint32_t count)
{
    tam_pool_cells_return(bin->cells, count);
    bin->count -= count;
    memmove(bin->cells, bin->cells + count, bin->count * sizeof *bin->cells);
}

static void replace_run(struct tam_malloc_run *place, struct tam_malloc_run run)
{
    char *old = place->begin;
    *place = run;
    if (old)
        tam_pool_block_return(
            (struct tam_pool_block){.begin = old, .chunk = tam_pool_chunk_around(old)});
}

void *tam_malloc_take_run(size_t bytes)
{
    for (size_t i = 0; own.cache && i < TAM_MALLOC_CACHED_RUNS; i++) {
        struct tam_malloc_run run = own.cache->runs[i];
        if (run.bytes != bytes)
            continue;
        own.cache->runs[i] = (struct tam_malloc_run){0};
        own.cache->next_run = (unsigned)i;
        return tam_pool_block_enter(run.begin, bytes);
    }
    return NULL;
}

void tam_malloc_give_run(struct tam_pool_block block)
{
    if (!own.cache || block.bytes > LARGEST_CACHED_RUN || block.chunk->block_offset)
        tam_pool_block_return(block);
    else
        replace_run(&own.cache->runs[own.cache->next_run++ % TAM_MALLOC_CACHED_RUNS],
                    (struct tam_malloc_run){block.begin, block.bytes});
}

void tam_malloc_empty_cache(void)
{
    if (!own.cache)
        return;
    for (size_t size_class = 1; size_class < TAM_POOL_CLASSES; size_class++)
        return_oldest(&own.cache->bins[size_class], own.cache->bins[size_class].count);
    for (size_t i = 0; i < TAM_MALLOC_CACHED_RUNS; i++)
        replace_run(&own.cache->runs[i], (struct tam_malloc_run){0});
}

// If a thread has made a cache after its last destructor, the next on its stack inherits the key.
static void drop_cache(void *cache)
{
    own.cache = cache;
    tam_malloc_empty_cache();
    tam_pool_arena_quit(own.cache->arena);
    own.goes_without = true;
    own.cache = NULL;
    tam_malloc_fast_cache = &no_cache;
    tam_pool_free(cache);
}

static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, drop_cache) == 0;
}

// In the unscanned pool, or the addresses that are left in its bins would hide leaks.
static struct tam_malloc_cache *new_cache(struct tam_pool_arena *arena)
{
    size_t cells = 0;
    for (size_t size_class = 1; size_class < TAM_POOL_CLASSES; size_class++)
        cells += capacity_for(size_class);
    struct tam_malloc_cache *cache =
        tam_pool_alloc(TAM_POOL_UNSCANNED, sizeof *cache + cells * sizeof *cache->cells, 64);
    if (!cache)
        return NULL;
    cache->arena = arena;
    void **next = cache->cells;
    for (size_t size_class = 1; size_class < TAM_POOL_CLASSES; size_class++) {
        cache->bins[size_class] =
            (struct tam_malloc_bin){.cells = next, .capacity = capacity_for(size_class)};
        next += capacity_for(size_class);
    }
    return cache;
}

// Setting the key may call calloc, which then goes without.
static TAM_COLD void make_cache(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (own.goes_without || !tam_malloc_mode.is_chosen || tam_libc_is_exiting())
        return;
    own.goes_without = true;
    pthread_once(&once, make_exit_key);
    struct tam_pool_arena *arena = has_exit_key ? tam_pool_arena_join(TAM_POOL_MALLOC) : NULL;
    struct tam_malloc_cache *cache = arena ? new_cache(arena) : NULL;
    if (cache && pthread_setspecific(exit_key, cache) == 0) {
        own.cache = cache;
        if (!tam_malloc_mode.tag_bytes)
            tam_malloc_fast_cache = cache;
    } else if (arena) {
        tam_pool_arena_quit(arena);
        if (cache)
            tam_pool_free(cache);
    }
    own.goes_without = false;
}

struct tam_pool_arena *tam_malloc_hold_arena(void)
{
    if (tam_unlikely(!own.cache))
        make_cache();
    return tam_pool_arena_hold(TAM_POOL_MALLOC, own.cache ? own.cache->arena : NULL);
}

// Refills start small, so that a thread holds little of the sizes that it seldom uses.
static void refill(struct tam_malloc_cache *cache, struct tam_pool_arena *arena, size_t size_class)
{
    struct tam_malloc_bin *bin = &cache->bins[size_class];
    bin->capacity = capacity_for(size_class);
    size_t batch = tam_min(2 * (size_t)cache->batches[size_class] + 1, bin->capacity / 2);
    cache->batches[size_class] = (uint8_t)batch;
    cache->overflows = 0;
    size_t count = tam_pool_arena_take_cells(arena, size_class, batch, bin->cells + batch);
    if (count < batch)
        memmove(bin->cells, bin->cells + batch - count, count * sizeof *bin->cells);
    bin->count = (uint32_t)count;
}

void *tam_malloc_take_cell(size_t size_class)
{
    if (own.cache && own.cache->bins[size_class].count)
        return tam_malloc_pop(&own.cache->bins[size_class]);
    struct tam_pool_arena *arena = tam_malloc_hold_arena();
    if (!arena)
        return NULL;
    void *cell = NULL;
    if (own.cache)
        refill(own.cache, arena, size_class);
    else
        tam_pool_arena_take_cells(arena, size_class, 1, &cell + 1);
    tam_pool_arena_leave(arena);
    if (own.cache && own.cache->bins[size_class].count)
        return tam_malloc_pop(&own.cache->bins[size_class]);
    return cell ? tam_malloc_unseal(cell) : NULL;
}

// At the end of a long run of frees, each cached cell may be all that keeps a span from going back
// to the system.
static bool is_tearing_down(const struct tam_malloc_cache *cache, const struct tam_pool_span *span)
{
    size_t used = __atomic_load_n(&span->arena->used_bytes, __ATOMIC_RELAXED);
    size_t taken = __atomic_load_n(&span->arena->supply.taken_bytes, __ATOMIC_RELAXED);
    return cache->overflows >= OVERFLOWS_OF_A_TEARDOWN && taken > 8 * TAM_MIB && used < taken / 16;
}

// A bin that is closed here opens again at its next refill.
static void overflow(struct tam_malloc_cache *cache, const struct tam_pool_span *span)
{
    struct tam_malloc_bin *bin = &cache->bins[span->malloc_class];
    cache->overflows++;
    if (!is_tearing_down(cache, span)) {
        return_oldest(bin, bin->count / 2);
        return;
    }
    tam_malloc_empty_cache();
    for (size_t size_class = 1; size_class < TAM_POOL_CLASSES; size_class++)
        cache->bins[size_class].capacity = 0;
}

void tam_malloc_give_cell(const struct tam_pool_span *span, void *cell)
{
    if (tam_unlikely(!own.cache) && ++own.uncached_frees > FREES_WITHOUT_CACHE)
        make_cache();
    struct tam_malloc_cache *cache = own.cache ? own.cache : &no_cache;
    struct tam_malloc_bin *bin = &cache->bins[span->malloc_class];
    if (bin->count && bin->count == bin->capacity)
        overflow(cache, span);
    if (bin->capacity) {
        tam_malloc_push(bin, span, cell);
        return;
    }
    ((tam_word *)cell)[1] = span->seal;
    tam_pool_cells_return(&cell, 1);
}
