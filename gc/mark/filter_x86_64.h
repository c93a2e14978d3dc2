// The filters of gc/mark/filter.h, for processors that have these instructions.
#pragma once

#include "gc/mark/filter.h"

// Processors with nothing newer wait for some twenty lines at a time, and may drop the prefetches
// of a longer burst. So little is asked for at once.
#define TAM_FEED_FOR_AVX2                                                                          \
    ((struct tam_feed){.objects = TAM_BATCH, .fetched = 24, .others_ahead = 16, .states_ahead = 32})

size_t tam_filter_words_with_avx2(uintptr_t *found, const tam_word *word, const tam_word *end);
size_t tam_filter_objects_with_avx2(uintptr_t *found, const tam_grey *greys, size_t objects);

size_t tam_filter_words_with_avx512(uintptr_t *found, const tam_word *word, const tam_word *end);
size_t tam_filter_objects_with_avx512(uintptr_t *found, const tam_grey *greys, size_t objects);
