// When to collect, and how much memory to keep. Arithmetic only, so that tests can drive it.
//
// A full collection sets a budget in proportion to its own cost, which keeps the cost per byte
// allocated level at any heap size. The next collection is due when the budget is spent and the
// heap would otherwise have to grow. Young collections work within the same budget.
#pragma once

#include "gc/os/base.h"

// What the program and its surroundings ask for. Sizes are in bytes.
struct tam_pacer_limits {
    size_t divisor;      // GC_free_space_divisor
    size_t least_budget; // GC_set_min_bytes_allocd
    size_t promised;     // Heap that is to be used before any collection.
    size_t ceiling;      // Heap and outside memory that should not be passed.
};

// What a collection found.
struct tam_pacer_sample {
    bool young;
    bool requested; // By the program.
    size_t scanned; // Live objects that may hold pointers.
    size_t leaf;    // Other live objects, and the outside memory that objects own.
    size_t roots;   // The collection's other work, as bytes of scanning.
    size_t resident;
};

struct tam_pacer {
    size_t spent;    // Since the last collection.
    size_t budget;   // For `spent`.
    size_t target;   // Live bytes plus budget, at the last full collection.
    size_t retained; // Memory that the heap keeps and may fill, as it was needed not long ago.
    size_t work;     // Of the last full collection, and the one before.
    size_t previous_work;
};

void tam_pacer_update(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                      struct tam_pacer_sample sample);

// Applies new limits to the last full collection's sample.
void tam_pacer_set_budget(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                          struct tam_pacer_sample sample);

// `used` includes the request, as `spent` does not.
TAM_INLINE bool tam_pacer_is_due(const struct tam_pacer *pacer, size_t request, size_t used)
{
    return pacer->spent + request > pacer->budget && used > pacer->retained;
}
