// Linked into each workload, on either collector. It reports the longest collection at exit, and
// starts the marker threads if BENCH_START_MARKERS is set.
#include "collection_clock.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void begin(void)
{
    GC_set_on_collection_event(time_collections);
    if (getenv("BENCH_START_MARKERS")) {
        GC_INIT();
        GC_start_mark_threads();
    }
}

__attribute__((destructor)) static void end(void)
{
    fprintf(stderr, "collection_ms %.3f\n", collections.longest_ms);
}
