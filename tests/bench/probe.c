// Linked into each workload, on either collector. With BENCH_TIME_COLLECTIONS set, it reports the
// longest collection at exit.
#include "collection_clock.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void begin(void)
{
    if (getenv("BENCH_TIME_COLLECTIONS"))
        GC_set_on_collection_event(time_collections);
}

__attribute__((destructor)) static void end(void)
{
    if (collections.longest_ms > 0)
        fprintf(stderr, "collection_ms %.3f\n", collections.longest_ms);
}
