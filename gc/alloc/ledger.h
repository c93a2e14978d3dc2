// Running totals of allocation, in bytes. Guarded by the heap lock, but for the first two.
//
// Free space counts as allocated when a thread's run claims it, so the totals run slightly ahead of
// the program.
#pragma once

#include "gc/heap/pages.h"
#include "gc/heap/sweep.h"

#include <gc/gc.h>

struct tam_ledger {
    size_t allocated;     // Since the last collection's marking, like the next three. Atomic.
    size_t freed_by_hand; // Atomic.
    size_t wasted;        // Claimed, but passed over by the runs.
    size_t dropped;       // Freed by hand, but of no use until the next sweep.
    size_t before_sweep;  // Allocated and not freed by hand, when the last marking ended.
    size_t reclaimed;     // By the last collection.
    size_t allocated_before;
    size_t reclaimed_before;
    struct tam_census live; // As the last collection found it.
    size_t promised;        // The heap size that the program has asked for.
    size_t claims;          // Visits to the heap lock for more space, ever.
    size_t reported_size;
    size_t reported_space;
    struct tam_pause_times {
        uint64_t full_ns;    // The pauses of full collections.
        uint64_t marking_ns; // The marking in all pauses,
        uint64_t markings;   // and their number.
    } times;
};

extern TAM_HIDDEN struct tam_ledger tam_ledger;

// The program's callback for growth of the space, or NULL.
extern TAM_HIDDEN GC_on_os_get_mem_proc tam_on_heap_mapped;

TAM_INLINE void tam_ledger_add(size_t *total, size_t bytes)
{
    __atomic_fetch_add(total, bytes, __ATOMIC_RELAXED);
}

// What Boehm's interface calls the heap's size, and the free part of that.
TAM_INLINE size_t tam_ledger_heap_size(void)
{
    return tam_max(tam_footprint.resident, tam_ledger.promised);
}

TAM_INLINE size_t tam_ledger_free_bytes(void)
{
    return tam_saturating_sub(tam_ledger_heap_size(), tam_footprint.used);
}

// Tells the program's callbacks if the heap's size has changed. Needs the collector lock.
void tam_ledger_report_size_locked(void);
// Takes that lock itself, and only if there is anything to tell.
void tam_ledger_report_size(void);

// For memory that is freed by hand without passing through a thread's cache.
void tam_ledger_count_freed(size_t bytes, bool uncollectable);
void tam_ledger_count_wasted(size_t bytes);

// Starts the totals of a new cycle when marking ends, and enters what the sweep then finds.
void tam_ledger_end_marking(void);
void tam_ledger_end_sweep(struct tam_census live);
