// The first test of a word: does it point into the heap at all? Those that do are stored in a list
// of `found` offsets from the heap's base, which needs room for all the words and the slack.
//
// Each processor's file has the best instructions for it.
#pragma once

#include "gc/mark/marker.h"

enum {
    TAM_BATCH = 128, // The most objects that are filtered together.
    TAM_FILTER_SLACK = 16,
    TAM_MAX_SHORT_SHAPE = TAM_SORT_SCANNED | (TAM_LENGTH_LONG - 1),
};

// Without a branch, as the answer is unpredictable. Stores the word's offset after the `count`
// found so far, and returns the new count.
TAM_INLINE size_t tam_filter_word(uintptr_t *found, size_t count, uintptr_t word, uintptr_t base,
                                  size_t bytes)
{
    found[count] = word - base;
    return count + (word - base < bytes);
}

// How many words ahead to fetch while reading these. The processor's own fetching stops at the end
// of each page, and a range of this length is usually part of a longer one.
TAM_INLINE size_t tam_filter_lead(const tam_word *word, const tam_word *end)
{
    enum { LONG_RANGE_WORDS = 1024, LEAD_WORDS = 320 };
    return end - word > LONG_RANGE_WORDS ? LEAD_WORDS : 0;
}

// Returns how many it found. It may leave out a word that repeats the one before it, and
// find a few of the last twice.
size_t tam_filter_words(uintptr_t *found, const tam_word *word, const tam_word *end);

// Filters all the words of some short, scanned objects, and returns how many it found.
size_t tam_filter_objects(uintptr_t *found, const tam_grey *greys, size_t objects);

// For processors that can wait for many lines at once, or of which nothing is known.
#define TAM_USUAL_FEED                                                                             \
    ((struct tam_feed){.objects = 64, .fetched = 64, .others_ahead = 64, .states_ahead = 96})

// What suits this processor and its filter.
struct tam_feed tam_filter_feed(void);
