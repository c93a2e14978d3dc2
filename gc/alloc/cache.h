// A thread's runs, made at its first allocation and given up once it is dead.
#pragma once

#include "gc/heap/bin.h"
#include "gc/inspect/sampler.h"
#include "roots/threads/lifetime.h"

// Enough for the built-in kinds and those of every known client.
enum { TAM_NEAR_KINDS = 16 };

// One kind's runs and bins, each a row indexed by class and made on demand.
struct tam_shelf {
    struct tamis_run *runs;
    struct tam_bin *bins;
};

struct tam_cache {
    struct tamis_allocator inline_part; // Has the runs of the first two kinds.
    struct tam_shelf near_shelves[TAM_NEAR_KINDS];
    struct tam_shelf *far_shelves; // Indexed by kind too.
    struct tam_bin *built_in_bins; // The rows of the built-in kinds, in one piece.
                                   // Not yet in the ledger.
    size_t freed_bytes;
    size_t pinned_bytes; // Allocated less freed, so it may wrap.
    size_t reused_bytes;
    size_t dropped_bytes;
    struct tam_sampler sampler;
    struct tam_thread_watch watch;
    struct tam_cache *next;
    struct tam_cache **link;
};

// What the fast paths use. Never NULL: it has only empty runs until the thread has a cache, and
// also for as long as every allocation must be seen.
extern TAM_HIDDEN _Thread_local struct tamis_allocator *tam_my_allocator;
extern TAM_HIDDEN _Thread_local struct tam_cache *tam_my_cache;

// The bytes added to each request, so that a pointer just past an object is still inside its cell.
extern TAM_HIDDEN size_t tam_padding;
// If not 0, every thread collects after this many allocations. Fixed at start-up.
extern TAM_HIDDEN size_t tam_stress_period;

TAM_INLINE struct tam_shelf tam_cache_shelf(const struct tam_cache *cache, unsigned kind)
{
    if (tam_likely(cache && kind < TAM_NEAR_KINDS))
        return cache->near_shelves[kind];
    return cache && cache->far_shelves ? cache->far_shelves[kind] : (struct tam_shelf){0};
}

// The cache for the fast paths, which is empty when tam_my_allocator is.
TAM_INLINE struct tam_cache *tam_cache_for_speed(void)
{
    struct tam_cache *cache = (struct tam_cache *)tam_my_allocator;
    if (!cache)
        __builtin_unreachable();
    return cache;
}

// Makes whatever the calling thread lacks. False if memory is exhausted. No lock may be held.
bool tam_cache_make_shelf(unsigned kind, bool with_bins);

TAM_INLINE bool tam_shelf_has_cell(struct tam_shelf shelf, unsigned size_class)
{
    return shelf.runs &&
           (shelf.runs[size_class].free || (shelf.bins && shelf.bins[size_class].first));
}

// Counts bytes as they leave a bin, unless the profile wants to look at them first.
TAM_INLINE bool tam_cache_may_reuse(struct tam_cache *cache, size_t bytes)
{
    size_t reused = cache->reused_bytes + bytes;
    if (tam_unlikely((ptrdiff_t)reused > cache->sampler.reuse_limit))
        return false;
    cache->reused_bytes = reused;
    return true;
}

// Takes a cell from the run or else the bin, or returns NULL.
TAM_INLINE void *tam_cache_take(struct tam_cache *cache, struct tam_shelf shelf,
                                unsigned size_class, size_t cell_bytes)
{
    struct tamis_run *run = &shelf.runs[size_class];
    struct tam_bin *bin = NULL;
    if (!run->free) {
        bin = shelf.bins ? &shelf.bins[size_class] : NULL;
        if (!bin || !bin->first ||
            !tam_cache_may_reuse(cache, run->cleared ? cell_bytes : bin->bytes))
            return NULL;
    }
    if (tam_state_is_pinned(run->state))
        cache->pinned_bytes += cell_bytes;
    if (bin && run->cleared)
        return tam_bin_take_cleared(bin, cell_bytes, cache->inline_part.states, run->state);
    if (bin)
        tam_bin_pour(bin, run);
    return tamis_run_take_(run, cache->inline_part.states, true);
}

TAM_INLINE void tam_cache_count_freed(struct tam_cache *cache, struct tam_object object)
{
    cache->freed_bytes += object.bytes;
    cache->pinned_bytes -= object.bytes & -(size_t)tam_state_is_pinned(object.state);
}

// The rest needs the collector lock.

void tam_cache_set_padding(size_t bytes);
void tam_cache_post_totals(struct tam_cache *cache);
// Gives up the calling thread's cells, so that a collection can free their blocks.
void tam_cache_flush_mine(void);
