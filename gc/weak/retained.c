#include "gc/weak/retained.h"

#include "gc/mark/mark.h"

enum { MOST_SAMPLES = 256 };
#define LEAST_SPACING (64 * TAM_KIB)

static size_t spacing;
static size_t count;
// The first granules of the unmarked objects that were hit. Addresses would be roots.
static size_t unmarked[MOST_SAMPLES];

void tam_retained_begin(void)
{
    static uint64_t seed;
    spacing = tam_max(tam_space.bytes / MOST_SAMPLES, LEAST_SPACING);
    count = 0;
    for (size_t from = 0; from + spacing <= tam_space.bytes; from += spacing) {
        const char *begin =
            tam_object_base((char *)tam_space.base + from + tam_random(&seed) % spacing);
        if (begin && !tam_survives(begin))
            unmarked[count++] = tam_granule_of(begin);
    }
}

size_t tam_retained_end(void)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += tam_survives(tam_granule_address(unmarked[i])) ? spacing : 0;
    return bytes;
}
