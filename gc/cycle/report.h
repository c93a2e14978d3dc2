// What a pause did, and what a whole collection did.
#pragma once

#include "gc/heap/sweep.h"
#include "roots/roots.h"

// On the monotonic clock, in this order.
struct tam_pause {
    uint64_t stopping_ns;
    uint64_t stopped_ns;
    uint64_t marked_ns;
    uint64_t settled_ns; // Links and finalizers.
    uint64_t resumed_ns;
    bool is_final; // It ended the collection's marking.
};

struct tam_report {
    bool young;
    bool concurrent; // The program ran during its marking.
    bool requested;
    uint64_t began_ns;
    struct tam_pause last_pause;
    uint64_t swept_ns;
    unsigned pauses;
    uint64_t paused_ns; // In all.
    uint64_t longest_pause_ns;
    uint64_t least_stopped_ns; // The shortest time for which a pause had all threads still.
    uint64_t late_ns; // The first pause's marking, if that was meant to finish and did not.
    uint64_t final_marking_ns; // What the last pause spent within its limit.
    uint64_t work_ns;          // That markers were busy, on all processors.
    uint64_t ahead_ns;         // Spent outside pauses on roots and weak tables.
    uint64_t roots_ahead_ns;   // The part of that for roots.
    uint64_t assist_ns;        // That allocating threads marked or waited, outside pauses.
    // Up to the end of the first round, which traces all that was there from the start.
    uint64_t first_work_ns;
    uint64_t first_protecting_ns; // Its part before that round's pause.
    size_t first_marked;
    size_t marked;       // Objects, in all.
    size_t weak_entries; // That were unsettled after the first round.
    // As the last pause found them.
    size_t asked; // As tam_work_asked counts.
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
