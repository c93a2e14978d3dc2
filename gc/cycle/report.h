// What one collection did.
#pragma once

#include "gc/heap/sweep.h"
#include "roots/roots.h"

struct tam_report {
    bool young;
    // On the monotonic clock, in this order. The pause runs from the first to the last.
    uint64_t stopping_ns;
    uint64_t stopped_ns;
    uint64_t marked_ns;
    uint64_t settled_ns; // Links and finalizers.
    uint64_t swept_ns;
    uint64_t resumed_ns;
    size_t root_bytes[TAM_ROOT_SORTS];
    size_t client_root_bytes; // From the program's roots callback.
    size_t client_ranges;
    size_t threads;
    struct tam_census live;
};

TAM_INLINE size_t tam_report_root_bytes(const struct tam_report *report)
{
    size_t bytes = report->client_root_bytes;
    for (size_t sort = 0; sort < TAM_ROOT_SORTS; sort++)
        bytes += report->root_bytes[sort];
    return bytes;
}

extern TAM_HIDDEN bool tam_report_logs;

// After threads have resumed, with the collector lock held.
void tam_report_publish(const struct tam_report *report, size_t number);
