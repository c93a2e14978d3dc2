#include "gc/alloc/cache.h"

#include "gc/alloc/ledger.h"
#include "gc/os/lock.h"
#include "gc/os/slab.h"
#include "gc/policy/schedule.h"

static_assert(sizeof(struct tamis_run) == TAM_GRANULE, "tamis_take_ indexes runs by size");

static_assert(sizeof(struct tam_bin) == sizeof(struct tamis_run), "their rows share a slab");

static const struct tam_cache empty_cache;

_Thread_local struct tamis_allocator *tam_my_allocator = (struct tamis_allocator *)&empty_cache;
_Thread_local struct tam_cache *tam_my_cache;
size_t tam_padding;

size_t tam_stress_period;

static struct tam_slab cache_slab = {.size = sizeof(struct tam_cache)};
static struct tam_slab row_slab = {.size = TAM_CLASSES * sizeof(struct tamis_run)};
static struct tam_slab shelves_slab = {.size = TAM_MAX_KINDS * sizeof(struct tam_shelf)};
static struct tam_slab bins_slab = {.size =
                                        TAM_BUILT_IN_KINDS * TAM_CLASSES * sizeof(struct tam_bin)};
static struct tam_cache *caches;

void tam_cache_post_totals(struct tam_cache *cache)
{
    tam_ledger.freed_by_hand += cache->freed_bytes;
    GC_non_gc_bytes += cache->pinned_bytes;
    tam_ledger.allocated += cache->reused_bytes;
    cache->sampler.reuse_limit -= (ptrdiff_t)cache->reused_bytes;
    tam_schedule.dropped += cache->dropped_bytes;
    cache->freed_bytes = cache->pinned_bytes = cache->reused_bytes = cache->dropped_bytes = 0;
}

static void flush(struct tam_cache *cache)
{
    for (unsigned kind = 0; kind < tam_kind_count; kind++) {
        struct tam_shelf shelf = tam_cache_shelf(cache, kind);
        for (size_t size_class = 1; shelf.runs && size_class < TAM_CLASSES; size_class++) {
            size_t cell_bytes = tam_classes[size_class].cell_bytes;
            struct tamis_run *run = &shelf.runs[size_class];
            if (tam_unlikely(cache->sampler.tails))
                tam_sampler_mend(&cache->sampler, run, kind, size_class);
            if (run->free || run->block)
                cache->dropped_bytes += tam_run_abandon(run, cell_bytes);
            if (shelf.bins && shelf.bins[size_class].first) {
                cache->dropped_bytes += tam_cells_drop(&shelf.bins[size_class].first, cell_bytes);
                shelf.bins[size_class].bytes = 0;
            }
        }
    }
    tam_cache_post_totals(cache);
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
    for (unsigned kind = 0; kind < tam_kind_count; kind++) {
        struct tam_shelf shelf = tam_cache_shelf(cache, kind);
        if (shelf.runs && kind > TAM_KIND_SCANNED)
            tam_slab_give(&row_slab, shelf.runs);
        if (shelf.bins && kind >= TAM_BUILT_IN_KINDS)
            tam_slab_give(&row_slab, shelf.bins);
    }
    if (cache->built_in_bins)
        tam_slab_give(&bins_slab, cache->built_in_bins);
    if (cache->far_shelves)
        tam_slab_give(&shelves_slab, cache->far_shelves);
    tam_sampler_free(&cache->sampler);
    *cache->link = cache->next;
    if (cache->next)
        cache->next->link = cache->link;
    tam_slab_give(&cache_slab, cache);
}

static struct tamis_run *prepare_runs(struct tamis_run *runs, unsigned kind)
{
    for (size_t size_class = 1; runs && size_class < TAM_CLASSES; size_class++) {
        runs[size_class].cleared = tam_kinds[kind].cleared;
        runs[size_class].state =
            (uint8_t)tam_kind_state(&tam_kinds[kind], tam_classes[size_class].cell_bytes);
    }
    return runs;
}

static struct tam_cache *make_cache(void)
{
    tam_threads_reap(); // Short threads can come and go without ever causing a collection.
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
    for (unsigned kind = 0; kind <= TAM_KIND_SCANNED; kind++)
        cache->near_shelves[kind].runs = prepare_runs(cache->inline_part.runs[kind], kind);
    tam_sampler_init(&cache->sampler);
    cache->next = caches;
    cache->link = &caches;
    if (caches)
        caches->link = &cache->next;
    caches = cache;
    if (!tam_stress_period)
        tam_my_allocator = &cache->inline_part;
    return cache;
}

static bool make_runs(struct tam_shelf *shelf, unsigned kind)
{
    return shelf->runs || (shelf->runs = prepare_runs(tam_slab_take(&row_slab), kind));
}

static bool make_built_in_bins(struct tam_cache *cache)
{
    for (unsigned kind = 0; kind < TAM_BUILT_IN_KINDS; kind++)
        if (!make_runs(&cache->near_shelves[kind], kind))
            return false;
    cache->built_in_bins = tam_slab_take(&bins_slab);
    for (unsigned kind = 0; cache->built_in_bins && kind < TAM_BUILT_IN_KINDS; kind++)
        cache->near_shelves[kind].bins = &cache->built_in_bins[tam_built_in_bin(kind, 0)];
    return cache->built_in_bins;
}

bool tam_cache_make_shelf(unsigned kind, bool with_bins)
{
    TAM_LOCK_SCOPE();
    if (!tam_my_cache && !(tam_my_cache = make_cache()))
        return false;
    struct tam_cache *cache = tam_my_cache;
    if (kind >= TAM_NEAR_KINDS && !cache->far_shelves)
        cache->far_shelves = tam_slab_take(&shelves_slab);
    struct tam_shelf *shelves = kind < TAM_NEAR_KINDS ? cache->near_shelves : cache->far_shelves;
    if (!shelves || !make_runs(&shelves[kind], kind))
        return false;
    if (!with_bins || shelves[kind].bins)
        return true;
    return kind < TAM_BUILT_IN_KINDS ? make_built_in_bins(cache)
                                     : (shelves[kind].bins = tam_slab_take(&row_slab)) != NULL;
}

void tam_cache_set_padding(size_t bytes)
{
    tam_padding = bytes;
    for (struct tam_cache *cache = caches; cache; cache = cache->next)
        __atomic_store_n(&cache->inline_part.rounding, bytes + TAM_GRANULE - 1, __ATOMIC_RELAXED);
}
