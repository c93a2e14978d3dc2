#include "gc/alloc/commons.h"

#include "gc/cycle/events.h"
#include "gc/heap/pages.h"

enum {
    MANY_THREADS = 64,
    // Parts of the heap's limit that all runs own.
    TIGHT_SHARE = 16,
    MOST_SHARE = 4,
};

// What a thread must have taken from the commons, usually and once the runs own a tight share.
#define USUAL_BYTES (4 * TAM_KIB)
#define TIGHT_BYTES TAM_MIB

struct tam_cache tam_commons;

bool tam_commons_must_serve(const struct tam_cache *cache)
{
    // The heap profile's samples are chosen along a thread's own runs.
    if (tam_load_relaxed(tam_caches_ever_made) < MANY_THREADS || tam_sample_period)
        return false;
    size_t owned = tam_load_relaxed(tam_runs.pages) * TAM_PAGE;
    size_t limit = tam_load_relaxed(tam_footprint.limit);
    return owned > limit / MOST_SHARE ||
           cache->common_bytes < (owned > limit / TIGHT_SHARE ? TIGHT_BYTES : USUAL_BYTES);
}
