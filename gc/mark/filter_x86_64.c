#include "gc/mark/filter_x86_64.h"

#include "gc/mark/filter_loop.h"
#include "gc/os/avx512_x86_64.h"

size_t tam_filter_words(uintptr_t *found, const tam_word *word, const tam_word *end)
{
    if (tam_has_avx512())
        return tam_filter_words_with_avx512(found, word, end);
    return __builtin_cpu_supports("avx2") ? tam_filter_words_with_avx2(found, word, end)
                                          : tam_filter_loop(found, word, end);
}

size_t tam_filter_objects(uintptr_t *found, const tam_grey *greys, size_t objects)
{
    if (tam_has_avx512())
        return tam_filter_objects_with_avx512(found, greys, objects);
    return __builtin_cpu_supports("avx2") ? tam_filter_objects_with_avx2(found, greys, objects)
                                          : tam_filter_objects_loop(found, greys, objects);
}

struct tam_feed tam_filter_feed(void)
{
    return !tam_has_avx512() && __builtin_cpu_supports("avx2") ? TAM_FEED_FOR_AVX2 : TAM_USUAL_FEED;
}
