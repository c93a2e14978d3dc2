// Size classes: the cell sizes that small requests are rounded up to.
//
// Any free space can hold a cell of any class. Rounding lets a byte name a long cell's size, and
// lets a cell that was freed by hand serve the next request of about that size.
#pragma once

#include "gc/heap/space.h"

enum {
    TAM_CLASS_LARGE = 0,       // No cell: whole pages.
    TAM_CLASS_LAST_EXACT = 32, // Up to here, a class's number is its size in granules.
    TAM_CLASSES = 67,
    TAM_MAX_CELL = 10240,
    TAM_MAX_CELL_GRANULES = TAM_MAX_CELL / TAM_GRANULE,
};

// Has an entry for any byte that tam_class_at may hold. Those that name no class give 0.
extern TAM_HIDDEN uint16_t tam_class_granules[UINT8_MAX + 1];
extern TAM_HIDDEN uint8_t tam_class_by_granules[TAM_MAX_CELL_GRANULES + 1];

void tam_classes_init(void);

// The size, padding included, is at most TAM_MAX_CELL.
TAM_INLINE unsigned tam_class_for(size_t bytes)
{
    return tam_class_by_granules[(bytes + TAM_GRANULE - 1) / TAM_GRANULE];
}

TAM_INLINE size_t tam_class_bytes(unsigned size_class)
{
    return (size_t)tam_class_granules[size_class] * TAM_GRANULE;
}
