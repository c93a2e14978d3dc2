// Whether the next collection should be young. Arithmetic only, so that tests can drive it.
//
// Young collections pay where most new objects die and few old pages change, and cost elsewhere.
// So each is measured, and they go on only while they free memory more cheaply than the whole
// series has, its full collection included. A series that fails at once is retried ever more
// rarely.
#pragma once

#include "gc/os/base.h"

// Old garbage, and its finalizers, wait for at most this many collections.
enum { TAM_LONGEST_YOUNG_SERIES = 16 };

struct tam_generations {
    unsigned young_count; // In this series.
    unsigned failures;    // Series in a row that did not pay.
    unsigned full_to_skip;
    double cost_ns; // Of this series.
    double freed;
};

struct tam_generation_sample {
    bool young;
    bool prepared;    // Old pages were protected before it, so a young collection can skip them.
    uint64_t cost_ns; // With the mutator's share: the faults on guarded pages.
    uint64_t tracking_ns; // What any pause takes that relies on those, however few there are.
    size_t allocated;     // Since the previous collection.
    size_t growth;        // Of the live bytes, since then.
    size_t scanned;       // Live bytes that may hold pointers.
    size_t exposed;       // Those that a young collection would rescan even if none were written.
    size_t old;  // All that it might pass over: live objects, weak tables and tracked roots.
    size_t room; // What can be allocated before the next.
};

enum tam_next_sort { TAM_NEXT_FULL, TAM_NEXT_PREPARED_FULL, TAM_NEXT_YOUNG };

enum tam_next_sort tam_generations_choose(struct tam_generations *state,
                                          struct tam_generation_sample sample);
