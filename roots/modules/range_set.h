// Address ranges, ordered by their start, with logarithmic changes and a linear walk.
// All zeros is an empty set. Needs the collector lock.
#pragma once

#include "gc/os/base.h"

// A node of a treap, and of a list in the same order. No two ranges have the same start.
struct tam_range {
    uintptr_t begin;
    uintptr_t end;
    struct tam_range *next;
    struct tam_range *children[2];
};

struct tam_range_set {
    struct tam_range *root;
    struct tam_range *first;
};

// The last range that starts below the address, and the first that does not. NULL if there is none.
struct tam_range *tam_range_below(const struct tam_range_set *set, uintptr_t address);
struct tam_range *tam_range_from(const struct tam_range_set *set, uintptr_t address);

// A range with the same start is extended if it is shorter. False if memory is exhausted.
bool tam_range_insert(struct tam_range_set *set, uintptr_t begin, uintptr_t end);
// Returns the next range.
struct tam_range *tam_range_erase(struct tam_range_set *set, struct tam_range *range);
void tam_range_clear(struct tam_range_set *set);

// The same for a node that is part of the caller's own record, and whose start is not in the set.
void tam_range_link(struct tam_range_set *set, struct tam_range *range);
void tam_range_unlink(struct tam_range_set *set, struct tam_range *range);
