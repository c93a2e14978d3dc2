// How much may be allocated between collections. Arithmetic only, so that tests can drive it.
//
// 1. A full collection earns a budget in proportion to what it had to mark, which keeps the cost
//    per byte allocated level at any heap size. It gets somewhat more if collections would take a
//    large share of the time, and less if they would take next to none. A small heap's
//    collections have a fixed cost, which sets a floor.
// 2. Peak memory is what a user pays for. So room that an earlier peak has paid for is added, and
//    so are the holes between survivors, for as long as fewer collections are worth having.
// 3. A limit takes from the result.
//
// Young collections work within the heap size that the last full one allowed.
#pragma once

#include "gc/os/base.h"

// What the program and its surroundings ask for. Sizes are in bytes.
struct tam_pacer_limits {
    size_t divisor;      // GC_free_space_divisor
    size_t least_budget; // GC_set_min_bytes_allocd
    size_t ceiling;      // Heap and outside memory that should not be passed.
    size_t heap_limit;   // That cannot be.
};

// What a collection found.
struct tam_pacer_sample {
    bool young;
    bool requested;  // By the program.
    bool is_growing; // Most of what was allocated has survived.
    size_t scanned;  // Live objects that may hold pointers.
    size_t leaf;     // Other live objects, and the outside memory that objects own.
    size_t floating; // An estimate of those among both that are dead all the same.
    size_t roots;    // The collection's other work, as bytes of scanning.
    size_t unusable; // Free space that allocation will pass over.
    size_t vacant;   // Free space that it can use, between survivors.
    size_t resident;
    size_t allocated;    // Since the collection before.
    uint64_t cost_ns;    // Of this collection, on all processors.
    uint64_t program_ns; // Since the collection before.
};

struct tam_pacer {
    size_t budget;       // For allocation until the next collection ends.
    size_t earned;       // By the last full collection: the first step alone, before any minimum.
    size_t goal;         // The heap size that it allowed.
    bool is_squeezed;    // The ceiling has taken from the budget.
    size_t peak;         // The highest goal of late.
    size_t floor;        // Under a small heap's budget,
    size_t wanted_floor; // and what the last full collection alone would have made it.
};

void tam_pacer_update(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                      struct tam_pacer_sample sample);

// Applies new limits to the last full collection's sample.
void tam_pacer_set_budget(struct tam_pacer *pacer, struct tam_pacer_limits limits,
                          struct tam_pacer_sample sample);
