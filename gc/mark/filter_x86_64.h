// The filters of gc/mark/filter.h, for processors that have these instructions.
#pragma once

#include "gc/mark/filter.h"

size_t tam_filter_words_with_avx2(uintptr_t *found, const tam_word *word, const tam_word *end);
size_t tam_filter_objects_with_avx2(uintptr_t *found, const tam_grey *greys, size_t objects);

size_t tam_filter_words_with_avx512(uintptr_t *found, const tam_word *word, const tam_word *end);
size_t tam_filter_objects_with_avx512(uintptr_t *found, const tam_grey *greys, size_t objects);
