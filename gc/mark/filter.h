// The first test of a word: does it point into the heap at all?
#pragma once

#include "gc/heap/space.h"

// Without a branch, as the answer is unpredictable. Stores an offset from the heap's base, and
// returns `found`, moved past it if it is in the heap.
TAM_INLINE uintptr_t *tam_filter_word(uintptr_t *found, uintptr_t word, uintptr_t base,
                                      size_t bytes)
{
    *found = word - base;
    return found + (word - base < bytes);
}

// The same for many words, with the processor's best vector instructions. It may leave out a word
// that repeats the one before it. `found` needs room for one more than all the words.
uintptr_t *tam_filter_words(uintptr_t *found, const tam_word *word, const tam_word *end);
