// The vector filter, in the compiler's generic vectors. Each architecture's file compiles it.
#pragma once

#include "gc/mark/filter.h"

typedef uint64_t tam_lanes __attribute__((vector_size(32), aligned(8), may_alias));

enum { TAM_LANES = sizeof(tam_lanes) / sizeof(tam_word) };

// Filters a vector's worth of words as tam_filter_word does one.
typedef size_t tam_lanes_filter(uintptr_t *found, size_t count, const tam_word *word,
                                uintptr_t base, size_t bytes);

TAM_INLINE size_t tam_filter_lanes_singly(uintptr_t *found, size_t count, const tam_word *word,
                                          uintptr_t base, size_t bytes)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < TAM_LANES; i++)
        count = tam_filter_word(found, count, word[i], base, bytes);
    return count;
}

// Stores the offsets of all the words, and returns whether all of them are in the heap.
TAM_INLINE bool tam_filter_dense_group(uintptr_t *found, const tam_word *word, size_t words,
                                       uintptr_t base, size_t bytes)
{
    tam_lanes outside = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < words; i += TAM_LANES) {
        tam_lanes offsets = *(const tam_lanes *)(word + i) - base;
        *(tam_lanes *)(found + i) = offsets;
        outside |= offsets | (bytes - 1 - offsets);
    }
    return (int64_t)(outside[0] | outside[1] | outside[2] | outside[3]) >= 0;
}

// Stacks, data segments and buffers are mostly not pointers, and arrays are often filled with one
// value, so most groups are passed over after one test.
TAM_INLINE size_t tam_filter_groups(uintptr_t *found, const tam_word *word, const tam_word *end,
                                    tam_lanes_filter *filter_lanes)
{
    enum { GROUP = 4 * TAM_LANES };
    const uintptr_t base = tam_space.base;
    const size_t bytes = __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE);
    const uintptr_t mask = tam_space.window_mask;
    const uintptr_t window = base & mask;
    const size_t lead = tam_filter_lead(word, end);
    size_t count = 0;

    if (word < end)
        count = tam_filter_word(found, count, *word++, base, bytes);
    for (; end - word >= GROUP; word += GROUP) {
        __builtin_prefetch(word + lead);
        __builtin_prefetch(word + lead + GROUP / 2);
        tam_lanes hits = {0};
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i += TAM_LANES) {
            tam_lanes words = *(const tam_lanes *)(word + i);
            tam_lanes before = *(const tam_lanes *)(word + i - 1);
            hits |= (tam_lanes)((words & mask) == window) & (words ^ before);
        }
        if (!(hits[0] | hits[1] | hits[2] | hits[3]))
            continue;
        if (tam_filter_dense_group(found + count, word, GROUP, base, bytes)) {
            count += GROUP;
            continue;
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i += TAM_LANES)
            count = filter_lanes(found, count, word + i, base, bytes);
    }
    while (word < end)
        count = tam_filter_word(found, count, *word++, base, bytes);
    return count;
}

TAM_INLINE size_t tam_filter_loop(uintptr_t *found, const tam_word *word, const tam_word *end)
{
    return tam_filter_groups(found, word, end, tam_filter_lanes_singly);
}

TAM_INLINE size_t tam_filter_objects_loop(uintptr_t *found, const tam_grey *greys, size_t objects)
{
    const uintptr_t base = tam_space.base;
    const size_t bytes = __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE);
    size_t count = 0;
    for (size_t i = 0; i < objects; i++) {
        const tam_word *word = (const tam_word *)(base + tam_grey_granule(greys[i]) * TAM_GRANULE);
        for (size_t granules = tam_grey_shape(greys[i]); granules > 0; granules--, word += 2) {
            count = tam_filter_word(found, count, word[0], base, bytes);
            count = tam_filter_word(found, count, word[1], base, bytes);
        }
    }
    return count;
}
