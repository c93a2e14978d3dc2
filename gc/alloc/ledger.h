// Running totals of allocation, in bytes. Written under the collector lock.
//
// A small cell counts as allocated when a thread's run receives it, so the totals run slightly
// ahead of the program.
#pragma once

#include "gc/heap/pages.h"
#include "gc/heap/sweep.h"

struct tam_ledger {
    size_t allocated; // Since the last collection, like the next two.
    size_t freed_by_hand;
    size_t reclaimed;
    size_t allocated_before;
    size_t reclaimed_before;
    struct tam_census live; // At the last sweep.
    size_t promised;        // The heap size that the program has asked for.
    size_t reported_size;
    uint64_t full_collection_ns;
};

extern TAM_HIDDEN struct tam_ledger tam_ledger;

// What Boehm's interface calls the heap's size, and the free part of that.
TAM_INLINE size_t tam_ledger_heap_size(void)
{
    return tam_max(tam_footprint.resident, tam_ledger.promised);
}

TAM_INLINE size_t tam_ledger_free_bytes(void)
{
    return tam_saturating_sub(tam_ledger_heap_size(), tam_footprint.used);
}

// Tells the program's callback if the heap's size has changed.
void tam_ledger_report_size(void);

// For memory that is freed by hand without passing through a thread's cache.
void tam_ledger_count_freed(size_t bytes, bool pinned);

// Starts the totals of a new cycle.
void tam_ledger_close_cycle(struct tam_census live);
