// A thread's runs and bins, made at its first allocation and given up once it is dead.
#pragma once

#include "gc/alloc/sampler.h"
#include "gc/heap/run.h"
#include "roots/threads/lifetime.h"

// A thread's runs of one kind.
struct tam_supply {
    struct tam_run runs[TAM_TIERS];
};

struct tam_cache {
    struct tamis_allocator inline_part; // Has the holes of the first two kinds' short runs.
    struct tamis_hole brief_holes[2];   // And those of their brief runs.
    struct tam_bins *bins;              // Made by a free. See gc/alloc/bins.h.
    const void *editing;                // See gc/alloc/edit.h.

    // Not yet in the ledger.
    size_t freed_bytes;
    size_t uncollectable_bytes; // Allocated less freed, so it may wrap.
    size_t reused_bytes;
    size_t dropped_bytes;

    size_t reused_and_posted; // Ever. Guarded by the heap lock, like the next.
    size_t reused_at_pause;   // That and `reused_bytes`, when a pause last looked at the bins.

    size_t common_bytes; // Ever taken from gc/alloc/commons.h.
    size_t long_bytes;   // Ever asked for in long cells, to choose samples for gc/alloc/sites.h.
    struct tam_sampler sampler;
    bool is_observed;   // Each allocation that the inline path cannot serve must go the slow way.
    bool must_pace;     // The next one must also ask whether a collection is due.
    bool has_dozed;     // Since its pages were last made restless. Atomic.
    const void *newest; // See tam_cache_note_newest.
    struct tam_thread_hook hook;
    struct tam_cache *next;
    struct tam_cache **link;
    struct tam_supply *supplies[TAM_MAX_KINDS]; // Each is made on demand.
};

// What the fast paths use. Never NULL: it is an empty cache until the thread has one of its own,
// while it dozes, and for as long as every allocation must be seen.
extern TAM_HIDDEN TAM_HOT_THREAD_LOCAL struct tamis_allocator *tam_allocator_of_thread;
#define tam_my_allocator TAM_OWN(tam_allocator_of_thread)
extern TAM_HIDDEN _Thread_local struct tam_cache *tam_my_cache;

// Guarded by the collector lock.
extern TAM_HIDDEN struct tam_cache *tam_caches;
extern TAM_HIDDEN size_t tam_cache_count;
extern TAM_HIDDEN size_t tam_caches_ever_made;

// The bytes added to each request, so that a pointer just past an object is still inside its cell.
extern TAM_HIDDEN size_t tam_padding;
// If not 0, every thread collects after this many allocations. Fixed at start-up.
extern TAM_HIDDEN size_t tam_stress_period;

TAM_INLINE struct tam_cache *tam_cache_for_speed(void)
{
    struct tam_cache *cache = (struct tam_cache *)tam_my_allocator;
    if (!cache)
        __builtin_unreachable();
    return cache;
}

// Added to the rounding while the thread dozes, since the program may have kept the address of its
// inline allocator. No request then fits in a hole.
#define TAM_CACHE_CLOSED ((size_t)1 << 62)

TAM_COLD void tam_cache_reopen(void);

// Call before using tam_my_cache without a lock. It is closed if a signal's handler has entered or
// left the thread's doze. No lock may be held.
TAM_INLINE void tam_cache_ensure_open(void)
{
    if (tam_my_cache &&
        tam_unlikely(__atomic_load_n(&tam_my_cache->inline_part.rounding, __ATOMIC_RELAXED) &
                     TAM_CACHE_CLOSED))
        tam_cache_reopen();
}

// These make what is not there yet, and give NULL if memory is exhausted. No lock may be held.
struct tam_cache *tam_cache_mine(void);
struct tam_supply *tam_cache_supply(struct tam_cache *cache, unsigned kind);

// Makes the calling thread's next allocation ask whether a collection is due.
void tam_cache_interrupt(void);

// The write barrier leaves out stores into the thread's newest object. Most are on a page that
// the thread owns; this is for any other, such as a large one, or NULL once that is no longer new.
void tam_cache_note_newest(const void *object);

TAM_INLINE void tam_cache_count_freed(struct tam_cache *cache, struct tam_object object)
{
    cache->freed_bytes += object.bytes;
    cache->uncollectable_bytes -= object.bytes & -(size_t)tam_state_is_uncollectable(object.state);
}

// These need the heap lock.
void tam_cache_post_totals(struct tam_cache *cache);
// Returns the bytes that the run had claimed and not used.
size_t tam_cache_abandon_run(struct tam_run *run);
// Gives up the pages and bins of the calling thread and the commons, so that a collection can free
// them. Needs the collector lock too.
void tam_cache_flush_mine(void);
// In a pause, before any state is stored: see gc/heap/restless.h.
void tam_caches_find_restless_pages(void);

// These need the collector lock.
void tam_cache_set_padding(size_t bytes);
void tam_caches_set_cards_of_newest(void);
