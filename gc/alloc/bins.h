// A thread's set of bins, and how their cells come back if it does not reuse them.
//
// Only the thread uses its bins, and only within an edit (gc/alloc/edit.h) or with the collector
// lock. So a pause can take the whole set from a thread that is doing neither, by clearing one
// pointer. The thread may have looked at its bins just before, and so looks again once it has
// announced an edit. Going through the cells takes longer, and is done in steps after the pause.
#pragma once

#include "gc/alloc/edit.h"
#include "gc/heap/bin.h"
#include "gc/heap/sweep.h"

// To drop at a time. Each may be a cache miss.
enum { TAM_BINS_STEP_CELLS = 2048 };

struct tam_bins {
    size_t limit; // In bytes, on each.
    // Once they have been given up: the next such set, and GC_gc_no at the time.
    struct tam_bins *next;
    size_t collection;
    struct tam_bin of[TAM_PLAIN_KINDS][TAM_CLASSES];
};

// Outside an edit, the answers of these two may be out of date at once.

// The first cell in one of the thread's bins, or NULL.
TAM_INLINE void *tam_binned_cell(const struct tam_cache *cache, size_t kind, size_t size_class)
{
    const struct tam_bins *bins = tam_load_relaxed(cache->bins);
    return bins && kind < TAM_PLAIN_KINDS ? tam_load_relaxed(bins->of[kind][size_class].first)
                                          : NULL;
}

// NULL if there is no such bin, or it is full.
TAM_INLINE struct tam_bin *tam_bin_with_room(const struct tam_cache *cache, size_t kind,
                                             size_t size_class)
{
    struct tam_bins *bins = tam_load_relaxed(cache->bins);
    if (!bins || kind >= TAM_PLAIN_KINDS)
        return NULL;
    struct tam_bin *bin = &bins->of[kind][size_class];
    return tam_load_relaxed(bin->bytes) < tam_load_relaxed(bins->limit) ? bin : NULL;
}

TAM_INLINE size_t tam_bins_ever_reused(const struct tam_cache *cache)
{
    return cache->reused_and_posted + tam_load_relaxed(cache->reused_bytes);
}

// Within an edit. What does not fit in a bin waits for a sweep, which offers it to every thread. So
// a thread starts with its share of the most room, and earns the rest by reusing cells.
TAM_INLINE void tam_bins_set_limit(struct tam_cache *cache)
{
    enum { MOST = 65536, REUSED_PER_BYTE = 64 };
    size_t share = MOST / (uint32_t)tam_load_relaxed(tam_cache_count);
    if (cache->bins)
        cache->bins->limit = tam_min(share + tam_bins_ever_reused(cache) / REUSED_PER_BYTE, MOST);
}

// As tam_edit_announce. If it returns true, the thread's bins are as it has last seen them.
TAM_INLINE bool tam_bins_announce(struct tam_cache *cache, const void *cell, enum tam_edits edit)
{
    tam_hand_over_point();
    if (!tam_edit_announce(cache, cell, edit))
        return false;
    if (tam_unlikely(!cache->bins)) {
        tam_edit_finish(cache);
        return false;
    }
    tam_hand_over_point();
    return true;
}

// Gives the calling thread bins if it has none, unless memory is exhausted. No lock may be held.
void tam_bins_make_mine(void);

// The rest needs both locks.

// For the calling thread's cache, or a dead one's.
void tam_bins_give_up(struct tam_cache *cache);
// In a pause: takes the bins of the threads that have reused no cell since the last time, or all
// that are not in use at this instant.
void tam_bins_take_from_threads(bool all);

// Leaves about this many cells of the bins that have been given up or taken for a sweep to find.
void tam_bins_drop_cells(size_t most);
// The part of a sweep's census that is cells in bins, near enough.
struct tam_census tam_bins_census(void);

// Whether any cells are left to drop. Needs only the collector lock.
bool tam_bins_have_cells_to_drop(void);
