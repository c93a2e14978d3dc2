// Looking for a rare word in a deep stack, two at a time. Every pause does this, and the baseline
// x86-64 cannot compare such pairs, so a search works out a value that is zero where the word is.
#pragma once

#include "gc/os/base.h"

typedef uintptr_t tam_pair __attribute__((vector_size(16)));

// The words that are tested together.
enum { TAM_STRIDE_WORDS = 16 };

TAM_INLINE tam_pair tam_pair_at(const tam_word *words)
{
    tam_pair pair;
    __builtin_memcpy(&pair, words, sizeof pair);
    return pair;
}

// Sets the top bit of each half that is zero.
TAM_INLINE tam_pair tam_flag_zeros(tam_pair pair)
{
    return (pair - 1) & ~pair;
}

TAM_INLINE bool tam_any_flag(tam_pair flags)
{
    return (flags[0] | flags[1]) >> 63;
}
