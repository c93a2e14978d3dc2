// A growable array in its own mapping: usable while threads are stopped, and no root.
// All zeros is an empty vector. The caller synchronises, and growth may move the items.
#pragma once

#include "gc/os/base.h"

#define TAM_VECTOR(type)                                                                           \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t mapped_bytes;                                                                       \
    }

// Makes room for `total` items. False if memory is exhausted, with the vector unchanged.
#define tam_vector_reserve(vector, total)                                                          \
    (tam_likely((total) * sizeof *(vector)->items <= (vector)->mapped_bytes) ||                    \
     tam_vector_grow(&(vector)->items, &(vector)->mapped_bytes,                                    \
                     (total) * sizeof *(vector)->items))

// Appends an item. False if memory is exhausted.
#define tam_vector_push(vector, ...)                                                               \
    (tam_vector_reserve(vector, (vector)->count + 1) &&                                            \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

// Gives back memory if the vector has become much smaller than its mapping. The items stay put.
#define tam_vector_trim(vector)                                                                    \
    tam_vector_shrink((vector)->items, &(vector)->mapped_bytes,                                    \
                      (vector)->count * sizeof *(vector)->items)

#define tam_vector_free(vector)                                                                    \
    (tam_vector_unmap(&(vector)->items, &(vector)->mapped_bytes), (void)((vector)->count = 0))

bool tam_vector_grow(void *items_field, size_t *mapped_bytes, size_t needed_bytes);
void tam_vector_shrink(void *items, size_t *mapped_bytes, size_t used_bytes);
void tam_vector_unmap(void *items_field, size_t *mapped_bytes);
