// A thread's cache of free cells, and the fast paths of malloc and free.
//
// Only its thread uses a cache, so they take no lock. The cells in it are taken as far as their
// spans know, and sealed: see gc/heap/pool_span.h. A thread may be stopped anywhere here, since a
// collection reads no cache.
#pragma once

#include "gc/heap/pool_arena.h"

// For libtamis-malloc, which holds only the entry points.
#define TAM_MALLOC_EXPORT __attribute__((visibility("default")))

// A stack, so the cell that was freed last, and is likeliest to be in the processor's cache, is
// used first. It lies apart from the cells, where a write to a freed block cannot spoil it.
struct tam_malloc_bin {
    void **cells;
    uint32_t count;
    uint32_t capacity; // Always 0 for class 0.
};

enum { TAM_MALLOC_CACHED_RUNS = 4 };

// A withdrawn block of a shared chunk's pages.
struct tam_malloc_run {
    char *begin;
    size_t bytes; // 0 for none.
};

struct tam_malloc_cache {
    struct tam_malloc_bin bins[TAM_POOL_CLASSES];
    struct tam_malloc_run runs[TAM_MALLOC_CACHED_RUNS];
    unsigned next_run; // The one to be replaced.
    struct tam_pool_arena *arena;
    unsigned overflows;                // Since the last refill.
    uint8_t batches[TAM_POOL_CLASSES]; // The size of each bin's last refill.
    void *cells[];
};

// Has no room in any bin while the thread has no cache, and for good if blocks have tags.
extern TAM_MALLOC_EXPORT _Thread_local struct tam_malloc_cache *tam_malloc_fast_cache;

TAM_INLINE void *tam_malloc_unseal(void *cell)
{
    ((tam_word *)cell)[1] = 0;
    return cell;
}

// The bin is not empty.
TAM_INLINE void *tam_malloc_pop(struct tam_malloc_bin *bin)
{
    return tam_malloc_unseal(bin->cells[--bin->count]);
}

// The bin is not full.
TAM_INLINE void tam_malloc_push(struct tam_malloc_bin *bin, const struct tam_pool_span *span,
                                void *cell)
{
    uint64_t seal = span->seal;
    bin->cells[bin->count++] = cell;
    ((tam_word *)cell)[1] = seal;
}

// Whether the address, which may be anything, is that of a cell that is in use.
TAM_INLINE bool tam_malloc_is_live_cell(const void *address)
{
    return tam_likely(tam_pool_has_span(address)) &&
           tam_likely(tam_pool_span_has_cell(tam_pool_span_of(address), address)) &&
           tam_likely(((const tam_word *)address)[1] != tam_pool_span_of(address)->seal);
}

// The slow paths. These make the thread's cache if it needs one.

// Returns an unsealed cell, or NULL if memory is exhausted.
void *tam_malloc_take_cell(size_t size_class);
void tam_malloc_give_cell(const struct tam_pool_span *span, void *cell);

// A buffer that is allocated and freed over and over need not go through an arena. The first
// returns a block of exactly this size, or NULL; the second takes any withdrawn block that is no
// cell.
void *tam_malloc_take_run(size_t bytes);
void tam_malloc_give_run(struct tam_pool_block block);

// Holds the thread's own arena if it can. NULL if memory is exhausted.
struct tam_pool_arena *tam_malloc_hold_arena(void);

// Returns the calling thread's cached blocks to their arenas.
void tam_malloc_empty_cache(void);
