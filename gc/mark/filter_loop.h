// The vector filter, in the compiler's generic vectors. Each architecture's file compiles it.
#pragma once

#include "gc/mark/filter.h"

typedef uint64_t tam_lanes __attribute__((vector_size(32), aligned(8), may_alias));

// Stacks, data segments and buffers are mostly not pointers, and arrays are often filled with one
// value, so most groups are passed over after one test.
TAM_INLINE uintptr_t *tam_filter_loop(uintptr_t *found, const tam_word *word, const tam_word *end)
{
    enum { LANES = sizeof(tam_lanes) / sizeof *word, GROUP = 4 * LANES };
    const uintptr_t base = tam_space.base;
    const size_t bytes = tam_space.bytes;
    const uintptr_t mask = tam_space.window_mask;
    const uintptr_t window = base & mask;

    if (word < end)
        found = tam_filter_word(found, *word++, base, bytes);
    for (; end - word >= GROUP; word += GROUP) {
        tam_lanes hits = {0};
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i += LANES) {
            tam_lanes words = *(const tam_lanes *)(word + i);
            tam_lanes before = *(const tam_lanes *)(word + i - 1);
            hits |= (tam_lanes)((words & mask) == window) & (words ^ before);
        }
        if (!(hits[0] | hits[1] | hits[2] | hits[3]))
            continue;
#pragma GCC unroll 16
        for (size_t i = 0; i < GROUP; i++)
            found = tam_filter_word(found, word[i], base, bytes);
    }
    while (word < end)
        found = tam_filter_word(found, *word++, base, bytes);
    return found;
}
