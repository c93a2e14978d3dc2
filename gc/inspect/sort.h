// Sorting that, unlike qsort, never calls malloc, and so works while threads are stopped.
#pragma once

#include "gc/os/base.h"

// Sorts a vector, or anything else with `items` and `count`, by a 64-bit field, least first.
#define tam_sort_by(vector, field)                                                                 \
    tam_sort((vector)->items, (vector)->count, sizeof *(vector)->items,                            \
             offsetof(__typeof__(*(vector)->items), field))

// How many items of a vector that is sorted so have at most this value in the field.
#define tam_count_up_to(vector, field, most)                                                       \
    tam_search((vector)->items, (vector)->count, sizeof *(vector)->items,                          \
               offsetof(__typeof__(*(vector)->items), field), most)

// An item is a whole number of words.
void tam_sort(void *items, size_t count, size_t item_bytes, size_t key_offset);
size_t tam_search(void *items, size_t count, size_t item_bytes, size_t key_offset, uint64_t most);
