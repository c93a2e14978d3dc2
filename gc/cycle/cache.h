// A thread's runs, made at its first allocation and given up once it is dead.
#pragma once

#include "gc/heap/run.h"
#include "roots/lifetime.h"

// Enough for the built-in kinds and those of every known client.
enum { TAM_NEAR_KINDS = 16 };

// A row holds one kind's runs. Rows and `far_rows` are made on demand.
struct tam_cache {
    struct tamis_allocator inline_part; // Has the first two rows.
    struct tamis_run *near_rows[TAM_NEAR_KINDS];
    struct tamis_run **far_rows; // Indexed by kind too.
    size_t freed_bytes;          // By hand, and not yet in the ledger.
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
// Whether a second thread has ever had a cache.
extern TAM_HIDDEN bool tam_several_caches;
// If not 0, every thread collects after this many allocations. Fixed at start-up.
extern TAM_HIDDEN size_t tam_stress_period;

// NULL if the thread has no such run yet.
TAM_INLINE struct tamis_run *tam_cache_run(struct tam_cache *cache, unsigned kind,
                                           unsigned size_class)
{
    if (tam_unlikely(!cache))
        return NULL;
    struct tamis_run *runs = tam_likely(kind < TAM_NEAR_KINDS) ? cache->near_rows[kind]
                             : cache->far_rows                 ? cache->far_rows[kind]
                                                               : NULL;
    return runs ? &runs[size_class] : NULL;
}

// The same, for a fast path.
TAM_INLINE struct tamis_run *tam_cache_fast_run(unsigned kind, unsigned size_class)
{
    return tam_cache_run((struct tam_cache *)tam_my_allocator, kind, size_class);
}

// Makes whatever is missing. NULL if memory is exhausted. No lock may be held.
struct tamis_run *tam_cache_make_run(unsigned kind, unsigned size_class);

// The rest needs the collector lock.

void tam_cache_set_padding(size_t bytes);
void tam_cache_post_freed_bytes(struct tam_cache *cache);
// Gives up the calling thread's cells, so that a collection can free their blocks.
void tam_cache_flush_mine(void);
