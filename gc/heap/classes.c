#include "gc/heap/classes.h"

// About 15% apart, and each nearly a divisor of a few pages.
static const uint16_t inexact_sizes[] = {
    448,  512,  576,  672,  768,  896,  1024, 1168, 1360, 1536, 1744,         2048,
    2336, 2720, 3072, 3504, 4096, 4768, 5456, 6144, 7168, 8192, TAM_MAX_CELL,
};

static_assert(TAM_CLASS_LAST_EXACT + 1 + TAM_COUNT(inexact_sizes) == TAM_CLASSES, "class count");

struct tam_class tam_classes[TAM_CLASSES + 1];
uint8_t tam_class_by_granules[TAM_MAX_CELL / TAM_GRANULE + 1];

// One survivor pins a block, so a block is as small as it can be without wasting over a 16th.
static struct tam_class describe(size_t cell_bytes)
{
    size_t block_bytes = TAM_PAGE;
    while (block_bytes % cell_bytes > block_bytes / 16)
        block_bytes += TAM_PAGE;
    return (struct tam_class){
        .reciprocal = (uint32_t)(UINT32_MAX / cell_bytes + 1),
        .cell_bytes = (uint16_t)cell_bytes,
        .cells = (uint16_t)(block_bytes / cell_bytes),
        .pages = (uint8_t)(block_bytes / TAM_PAGE),
    };
}

void tam_classes_init(void)
{
    size_t granules = 0;
    for (size_t size_class = 1; size_class < TAM_CLASSES; size_class++) {
        size_t bytes = size_class <= TAM_CLASS_LAST_EXACT
                           ? size_class * TAM_GRANULE
                           : inexact_sizes[size_class - TAM_CLASS_LAST_EXACT - 1];
        tam_classes[size_class] = describe(bytes);
        while (granules * TAM_GRANULE <= bytes)
            tam_class_by_granules[granules++] = (uint8_t)size_class;
    }
}
