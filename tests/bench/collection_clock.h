// Times collections from their first event to their last, in the same way on either collector.
#pragma once

#include "workloads/bench.h"

static struct {
    int depth;
    double began_ms, longest_ms;
    _Atomic double total_ms;
} collections;

// For GC_set_on_collection_event, which calls it with the lock held.
static void time_collections(GC_EventType event)
{
    if (event == GC_EVENT_START || event == GC_EVENT_PRE_STOP_WORLD) {
        if (collections.depth++ == 0)
            collections.began_ms = now_ms();
    } else if (event == GC_EVENT_END || event == GC_EVENT_POST_START_WORLD) {
        if (--collections.depth != 0)
            return;
        double took = now_ms() - collections.began_ms;
        collections.total_ms = collections.total_ms + took;
        if (took > collections.longest_ms)
            collections.longest_ms = took;
    }
}
