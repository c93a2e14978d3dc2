#include "gc/heap/classes.h"

uint16_t tam_class_granules[UINT8_MAX + 1];
uint8_t tam_class_by_granules[TAM_MAX_CELL_GRANULES + 1];

// Past the exact classes there are eight to each doubling, so rounding wastes at most a ninth.
void tam_classes_init(void)
{
    size_t granules = 0;
    size_t size = 0;
    for (size_t size_class = 1; size_class < TAM_CLASSES; size_class++) {
        size += size < TAM_CLASS_LAST_EXACT ? 1 : (size_t)1 << (63 - __builtin_clzll(size) - 3);
        tam_class_granules[size_class] = (uint16_t)size;
        while (granules <= size)
            tam_class_by_granules[granules++] = (uint8_t)size_class;
    }
    tam_check(size == TAM_MAX_CELL_GRANULES);
}
