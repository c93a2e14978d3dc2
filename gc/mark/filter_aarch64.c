#include "gc/mark/filter_loop.h"

// Every such processor has NEON.
size_t tam_filter_words(uintptr_t *found, const tam_word *word, const tam_word *end)
{
    return tam_filter_loop(found, word, end);
}

size_t tam_filter_objects(uintptr_t *found, const tam_grey *greys, size_t objects)
{
    return tam_filter_objects_loop(found, greys, objects);
}

struct tam_feed tam_filter_feed(void)
{
    return TAM_USUAL_FEED;
}
