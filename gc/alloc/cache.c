#include "gc/alloc/cache.h"

#include "gc/alloc/bins.h"
#include "gc/alloc/commons.h"
#include "gc/alloc/ledger.h"
#include "gc/cycle/events.h"
#include "gc/heap/cards.h"
#include "gc/heap/restless.h"
#include "gc/mark/dirty.h"
#include "gc/os/slab.h"

// With a rounding, so that no request is for nothing and fits.
static struct tam_cache empty_cache = {.inline_part.rounding = TAM_GRANULE - 1};

TAM_HOT_THREAD_LOCAL struct tamis_allocator *tam_allocator_of_thread = &empty_cache.inline_part;
_Thread_local struct tam_cache *tam_my_cache;
struct tam_cache *tam_caches;
size_t tam_cache_count;
size_t tam_caches_ever_made;
size_t tam_padding;
size_t tam_stress_period;

static struct tam_slab cache_slab = {.size = sizeof(struct tam_cache)};
static struct tam_slab supply_slab = {.size = sizeof(struct tam_supply)};

void tam_cache_post_totals(struct tam_cache *cache)
{
    tam_assert_held(&tam_heap_lock);
    if (!(cache->freed_bytes | cache->uncollectable_bytes | cache->reused_bytes |
          cache->dropped_bytes))
        return;
    tam_ledger_add(&tam_ledger.freed_by_hand, cache->freed_bytes);
    tam_ledger_add(&tam_ledger.allocated, cache->reused_bytes);
    GC_non_gc_bytes += cache->uncollectable_bytes;
    tam_ledger.dropped += cache->dropped_bytes;
    cache->reused_and_posted += cache->reused_bytes;
    cache->sampler.reuse_limit -= (ptrdiff_t)cache->reused_bytes;
    cache->freed_bytes = cache->uncollectable_bytes = cache->reused_bytes = 0;
    cache->dropped_bytes = 0;
}

static bool uses_barrier(void)
{
    return __atomic_load_n(&tam_barrier, __ATOMIC_RELAXED) != TAM_BARRIER_ABSENT;
}

size_t tam_cache_abandon_run(struct tam_run *run)
{
    for (size_t i = 0; uses_barrier() && i < run->stretch_count; i++)
        tam_cards_set_within(TAM_BITMAP_SCANNABLE, run->stretches[i].page,
                             run->stretches[i].page + run->stretches[i].pages);
    tam_run_abandon(run);
    size_t wasted = run->wasted;
    run->wasted = 0;
    tam_ledger_count_wasted(wasted);
    return wasted;
}

static void set_cards_of_newest(const struct tam_cache *cache)
{
    if (cache->newest && uses_barrier())
        tam_cards_set_object(tam_object_at(cache->newest));
}

void tam_cache_note_newest(const void *object)
{
    if (!uses_barrier() || !tam_cache_mine())
        return;
    set_cards_of_newest(tam_my_cache);
    tam_my_cache->newest = object;
}

void tam_caches_set_cards_of_newest(void)
{
    for (const struct tam_cache *cache = tam_caches; cache && uses_barrier(); cache = cache->next)
        set_cards_of_newest(cache);
}

// What is left in the runs still counts against the budget, as it is of no use before the next
// sweep. Otherwise threads that each take a few bytes of a page and exit would fill memory.
static void flush(struct tam_cache *cache)
{
    for (unsigned kind = 0; kind < tam_kind_count; kind++) {
        for (size_t tier = 0; cache->supplies[kind] && tier < TAM_TIERS; tier++) {
            struct tam_run *run = &cache->supplies[kind]->runs[tier];
            if (!run->stretch_count)
                continue;
            tam_cache_abandon_run(run);
            run->claim_pages = (uint16_t)tam_max(run->claim_pages / 2, 1);
        }
    }
    tam_bins_give_up(cache);
    set_cards_of_newest(cache);
    cache->newest = NULL;
    tam_cache_post_totals(cache);
}

void tam_cache_flush_mine(void)
{
    if (tam_my_cache)
        flush(tam_my_cache);
    flush(&tam_commons);
}

static struct tam_cache *cache_of(struct tam_thread_hook *hook)
{
    return (void *)((char *)hook - offsetof(struct tam_cache, hook));
}

static void discard(struct tam_thread_hook *hook)
{
    struct tam_cache *cache = cache_of(hook);
    tam_lock(&tam_heap_lock);
    flush(cache);
    tam_bins_drop_cells(TAM_BINS_STEP_CELLS); // Many threads may die between two collections.
    tam_unlock(&tam_heap_lock);
    for (unsigned kind = 0; kind < tam_kind_count; kind++)
        if (cache->supplies[kind])
            tam_slab_give(&supply_slab, cache->supplies[kind]);
    *cache->link = cache->next;
    if (cache->next)
        cache->next->link = cache->link;
    tam_cache_count--;
    tam_slab_give(&cache_slab, cache);
}

static void open_cache(struct tam_cache *cache)
{
    __atomic_fetch_and(&cache->inline_part.rounding, ~TAM_CACHE_CLOSED, __ATOMIC_RELAXED);
    if (!tam_stress_period)
        tam_my_allocator = &cache->inline_part;
}

// A stop may hold a dozing thread without its answer, and yet one of the program's handlers may
// start on it. The sweep, which begins in the pause, would take what that allocates for dead.
static bool on_doze(struct tam_thread_hook *hook, bool dozes)
{
    struct tam_cache *cache = cache_of(hook);
    if (!dozes) {
        open_cache(cache);
        return true;
    }
    tam_my_allocator = &empty_cache.inline_part;
    __atomic_fetch_or(&cache->inline_part.rounding, TAM_CACHE_CLOSED, __ATOMIC_RELAXED);
    __atomic_store_n(&cache->has_dozed, true, __ATOMIC_RELAXED);
    return !cache->editing; // The handler could jump back into that edit.
}

static void make_restless(const struct tam_supply *supply)
{
    for (const struct tam_run *run = supply->runs; run < supply->runs + TAM_TIERS; run++)
        for (size_t i = 0; i < run->stretch_count; i++)
            tam_restless_add(run->stretches[i].page, run->stretches[i].pages);
}

void tam_caches_find_restless_pages(void)
{
    for (struct tam_cache *cache = tam_caches; cache; cache = cache->next) {
        if (!__atomic_load_n(&cache->has_dozed, __ATOMIC_RELAXED))
            continue;
        __atomic_store_n(&cache->has_dozed, false, __ATOMIC_RELAXED);
        for (unsigned kind = 0; kind < tam_kind_count; kind++)
            if (cache->supplies[kind])
                make_restless(cache->supplies[kind]);
    }
}

void tam_cache_reopen(void)
{
    TAM_LOCK_SCOPE(); // Waits for any stop. The next will see that a handler has run.
    open_cache(tam_my_cache);
}

struct tam_cache *tam_cache_mine(void)
{
    if (tam_my_cache)
        return tam_my_cache;
    TAM_LOCK_SCOPE();
    tam_threads_reap(); // Short threads can come and go without ever causing a collection.
    struct tam_cache *cache = tam_slab_take(&cache_slab);
    if (!cache)
        return NULL;
    cache->hook = (struct tam_thread_hook){.on_death = discard, .on_doze = on_doze};
    if (!tam_thread_add_hook(&cache->hook)) {
        tam_slab_give(&cache_slab, cache);
        return NULL;
    }
    cache->inline_part.states = tam_space_state_bias();
    cache->inline_part.rounding = tam_padding + TAM_GRANULE - 1;
    cache->is_observed = tam_sample_period;
    tam_sampler_init(&cache->sampler);
    cache->next = tam_caches;
    cache->link = &tam_caches;
    if (tam_caches)
        tam_caches->link = &cache->next;
    tam_caches = cache;
    tam_cache_count++;
    tam_caches_ever_made++;
    open_cache(cache);
    return tam_my_cache = cache;
}

struct tam_supply *tam_cache_supply(struct tam_cache *cache, unsigned kind)
{
    struct tam_supply *known = __atomic_load_n(&cache->supplies[kind], __ATOMIC_ACQUIRE);
    if (known)
        return known;
    TAM_LOCK_SCOPE();
    if (cache->supplies[kind])
        return cache->supplies[kind];
    struct tam_supply *supply = tam_slab_take(&supply_slab);
    for (enum tam_tier tier = 0; supply && tier < TAM_TIERS; tier++) {
        struct tamis_hole *holes =
            tier == TAM_TIER_BRIEF ? cache->brief_holes : cache->inline_part.holes;
        bool is_inline = tier <= TAM_TIER_SHORT && kind <= TAM_KIND_SCANNED;
        tam_run_init(&supply->runs[tier], kind, tier, is_inline ? &holes[kind] : NULL);
    }
    __atomic_store_n(&cache->supplies[kind], supply, __ATOMIC_RELEASE); // The commons are shared.
    return supply;
}

void tam_cache_interrupt(void)
{
    struct tam_cache *cache = tam_my_cache;
    if (!cache)
        return;
    cache->must_pace = cache->is_observed = true;
    for (unsigned kind = 0; kind < tam_kind_count; kind++)
        for (size_t tier = 0; cache->supplies[kind] && tier < TAM_TIERS; tier++)
            cache->supplies[kind]->runs[tier].hole->limit =
                cache->supplies[kind]->runs[tier].hole->cursor;
}

void tam_cache_set_padding(size_t bytes)
{
    tam_assert_held(&tam_collector_lock);
    for (struct tam_cache *cache = tam_caches; cache; cache = cache->next)
        __atomic_fetch_add(&cache->inline_part.rounding, bytes - tam_padding, __ATOMIC_RELAXED);
    tam_padding = bytes;
}
