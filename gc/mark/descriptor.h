// Scanning one object whatever its shape: Boehm's descriptors, and mark procedures.
#pragma once

#include "gc/mark/marker.h"

enum tam_scan_time {
    TAM_SCAN_LAZILY, // A long object may be left to the next drain.
    TAM_SCAN_NOW,
};

// Marks what the object points to.
void tam_scan_object(struct tam_marker *marker, const void *begin, unsigned shape,
                     enum tam_scan_time time);

// These need the collector lock.
unsigned tam_procedure_add(GC_mark_proc procedure);
void tam_procedure_set(unsigned index, GC_mark_proc procedure);

// A procedure's mark-stack pointer is opaque to it, so the marker stands in for that.
TAM_INLINE struct tam_marker *tam_marker_of(struct GC_ms_entry *stack_pointer)
{
    return (struct tam_marker *)stack_pointer;
}
