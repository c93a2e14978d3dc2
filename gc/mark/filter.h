// The first test of a word: does it point into the heap at all?
#pragma once

#include "gc/heap/space.h"

// Without a branch, as the answer is unpredictable. Stores the word's offset from the heap's base
// after the `count` found so far, and returns the new count.
TAM_INLINE size_t tam_filter_word(uintptr_t *found, size_t count, uintptr_t word, uintptr_t base,
                                  size_t bytes)
{
    found[count] = word - base;
    return count + (word - base < bytes);
}

enum { TAM_FILTER_SLACK = 16 };

// The same for many words, with the processor's best vector instructions. It may leave out a word
// that repeats the one before it. `found` needs room for all the words, and the slack.
size_t tam_filter_words(uintptr_t *found, const tam_word *word, const tam_word *end);
