#include "gc/alloc/commons.h"

#include "gc/cycle/events.h"
#include "gc/heap/pages.h"

enum {
    MANY_THREADS = 64,
    // For a thread that outgrows the commons they were only a slow start.
    THREADS_PER_OUTGROWN = 16,
    // Parts of the heap's limit that all runs own.
    TIGHT_SHARE = 16,
    MOST_SHARE = 4,
};

// What a thread must have taken from the commons, usually and once the runs own a tight share.
#define USUAL_BYTES (4 * TAM_KIB)
#define TIGHT_BYTES TAM_MIB

struct tam_cache tam_commons;

static size_t outgrown; // How many threads have taken the usual bytes. Atomic.

bool tam_commons_must_serve(const struct tam_cache *cache)
{
    size_t threads = tam_load_relaxed(tam_caches_ever_made);
    // The heap profile's samples are chosen along a thread's own runs.
    if (threads < MANY_THREADS || tam_sample_period)
        return false;
    size_t owned = tam_load_relaxed(tam_runs.pages) * TAM_PAGE;
    size_t limit = tam_load_relaxed(tam_footprint.limit);
    if (owned > limit / TIGHT_SHARE)
        return owned > limit / MOST_SHARE || cache->common_bytes < TIGHT_BYTES;
    return cache->common_bytes < USUAL_BYTES &&
           tam_load_relaxed(outgrown) < threads / THREADS_PER_OUTGROWN;
}

void tam_commons_count(struct tam_cache *cache, size_t bytes)
{
    if (cache->common_bytes < USUAL_BYTES && cache->common_bytes + bytes >= USUAL_BYTES)
        __atomic_fetch_add(&outgrown, 1, __ATOMIC_RELAXED);
    cache->common_bytes += bytes;
}
