#include "gc/cycle/cache.h"

#include "gc/cycle/ledger.h"
#include "gc/cycle/schedule.h"
#include "gc/os/lock.h"
#include "gc/os/slab.h"

static_assert(sizeof(struct tamis_run) == TAM_GRANULE, "tamis_take_ indexes runs by size");

static const struct tam_cache empty_cache;

_Thread_local struct tamis_allocator *tam_my_allocator = (struct tamis_allocator *)&empty_cache;
_Thread_local struct tam_cache *tam_my_cache;
size_t tam_padding;
bool tam_several_caches;
size_t tam_stress_period;

static struct tam_slab cache_slab = {.size = sizeof(struct tam_cache)};
static struct tam_slab row_slab = {.size = TAM_CLASSES * sizeof(struct tamis_run)};
static struct tam_slab rows_slab = {.size = TAM_MAX_KINDS * sizeof(struct tamis_run *)};
static struct tam_cache *caches;

void tam_cache_post_freed_bytes(struct tam_cache *cache)
{
    tam_ledger.freed_by_hand += cache->freed_bytes;
    tam_ledger.allocated += cache->freed_bytes;
    cache->freed_bytes = 0;
}

static void flush(struct tam_cache *cache)
{
    tam_cache_post_freed_bytes(cache);
    for (unsigned kind = 0; kind < tam_kind_count; kind++) {
        struct tamis_run *runs = tam_cache_run(cache, kind, 0);
        for (size_t size_class = 1; runs && size_class < TAM_CLASSES; size_class++)
            if (runs[size_class].free || runs[size_class].block)
                tam_schedule.dropped +=
                    tam_run_abandon(&runs[size_class], tam_classes[size_class].cell_bytes);
    }
}

void tam_cache_flush_mine(void)
{
    if (tam_my_cache)
        flush(tam_my_cache);
}

static void discard(struct tam_thread_watch *watch)
{
    struct tam_cache *cache = (void *)((char *)watch - offsetof(struct tam_cache, watch));
    flush(cache);
    for (unsigned kind = TAM_KIND_SCANNED + 1; kind < tam_kind_count; kind++)
        if (tam_cache_run(cache, kind, 0))
            tam_slab_give(&row_slab, tam_cache_run(cache, kind, 0));
    if (cache->far_rows)
        tam_slab_give(&rows_slab, cache->far_rows);
    *cache->link = cache->next;
    if (cache->next)
        cache->next->link = cache->link;
    tam_slab_give(&cache_slab, cache);
}

static void add_row(struct tam_cache *cache, unsigned kind, struct tamis_run *runs)
{
    (kind < TAM_NEAR_KINDS ? cache->near_rows : cache->far_rows)[kind] = runs;
    for (size_t size_class = 1; size_class < TAM_CLASSES; size_class++)
        runs[size_class].state =
            (uint8_t)tam_kind_state(&tam_kinds[kind], tam_classes[size_class].cell_bytes);
}

static struct tam_cache *make_cache(void)
{
    struct tam_cache *cache = tam_slab_take(&cache_slab);
    if (!cache)
        return NULL;
    cache->watch.on_death = discard;
    if (!tam_thread_watch_self(&cache->watch)) {
        tam_slab_give(&cache_slab, cache);
        return NULL;
    }
    cache->inline_part.states = tam_space_state_bias();
    cache->inline_part.rounding = tam_padding + TAM_GRANULE - 1;
    add_row(cache, TAM_KIND_LEAF, cache->inline_part.runs[TAM_KIND_LEAF]);
    add_row(cache, TAM_KIND_SCANNED, cache->inline_part.runs[TAM_KIND_SCANNED]);
    tam_several_caches |= caches != NULL;
    cache->next = caches;
    cache->link = &caches;
    if (caches)
        caches->link = &cache->next;
    caches = cache;
    if (!tam_stress_period)
        tam_my_allocator = &cache->inline_part;
    return cache;
}

struct tamis_run *tam_cache_make_run(unsigned kind, unsigned size_class)
{
    TAM_LOCK_SCOPE();
    if (!tam_my_cache && !(tam_my_cache = make_cache()))
        return NULL;
    struct tam_cache *cache = tam_my_cache;
    if (!tam_cache_run(cache, kind, size_class)) {
        if (kind >= TAM_NEAR_KINDS && !cache->far_rows &&
            !(cache->far_rows = tam_slab_take(&rows_slab)))
            return NULL;
        struct tamis_run *runs = tam_slab_take(&row_slab);
        if (!runs)
            return NULL;
        add_row(cache, kind, runs);
    }
    return tam_cache_run(cache, kind, size_class);
}

void tam_cache_set_padding(size_t bytes)
{
    tam_padding = bytes;
    for (struct tam_cache *cache = caches; cache; cache = cache->next)
        __atomic_store_n(&cache->inline_part.rounding, bytes + TAM_GRANULE - 1, __ATOMIC_RELAXED);
}
