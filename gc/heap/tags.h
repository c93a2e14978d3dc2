// Tagged pointers: with a mask or a shift set, a word also stands for the address that results from
// applying them. It still stands for itself too, as the program and the collector both hold plain
// pointers in between.
#pragma once

#include "gc/heap/space.h"

// Changed under both locks, while nothing is being marked.
struct tam_tags {
    bool in_use;
    unsigned shift;
    uintptr_t mask;
};

extern TAM_HIDDEN struct tam_tags tam_tags;

TAM_INLINE uintptr_t tam_untagged(uintptr_t word)
{
    return (word & tam_tags.mask) << tam_tags.shift;
}

// The highest address that a word can stand for in that way.
TAM_INLINE uintptr_t tam_tags_reach(void)
{
    return UINTPTR_MAX >> __builtin_clzll(tam_untagged(UINTPTR_MAX) | 1);
}

TAM_INLINE bool tam_word_may_point_into_space(uintptr_t word)
{
    return tam_space_contains((const void *)word) ||
           (tam_unlikely(tam_tags.in_use) && tam_space_contains((const void *)tam_untagged(word)));
}
