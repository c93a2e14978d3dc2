#include "gc/mark/filter_loop.h"

__attribute__((target("avx2"))) static size_t
filter_with_avx2(uintptr_t *found, const tam_word *word, const tam_word *end)
{
    return tam_filter_loop(found, word, end);
}

size_t tam_filter_words(uintptr_t *found, const tam_word *word, const tam_word *end)
{
    return __builtin_cpu_supports("avx2") ? filter_with_avx2(found, word, end)
                                          : tam_filter_loop(found, word, end);
}
