// Sorting that, unlike qsort, never calls malloc, and so works while threads are stopped.
#pragma once

#include "gc/os/base.h"

// Sorts a vector, or anything else with `items` and `count`, by a 64-bit field, least first.
#define tam_sort_by(vector, field)                                                                 \
    tam_sort((vector)->items, (vector)->count, sizeof *(vector)->items,                            \
             offsetof(__typeof__(*(vector)->items), field))

// An item is a whole number of words.
void tam_sort(void *items, size_t count, size_t item_bytes, size_t key_offset);
