// Size classes: the cell sizes that small requests are rounded up to.
#pragma once

#include "gc/heap/space.h"

#include <gc/tamis_alloc.h>

enum {
    TAM_CLASS_NONE = 0,
    // Up to here, a class's number is its cell size in granules.
    TAM_CLASS_LAST_EXACT = TAMIS_INLINE_LIMIT / TAM_GRANULE,
    TAM_CLASSES = TAMIS_SIZE_CLASSES,
    TAM_CLASS_LARGE = TAM_CLASSES,
    TAM_MAX_CELL = 9552,
    TAM_MAX_CELLS_PER_BLOCK = TAM_PAGE / TAM_GRANULE,
};

struct tam_class {
    uint32_t reciprocal; // An offset in the block times this, over 2^32, is the cell's number.
    uint16_t cell_bytes;
    uint16_t cells;
    uint8_t pages;
};

// All zero for TAM_CLASS_NONE and TAM_CLASS_LARGE.
extern TAM_HIDDEN struct tam_class tam_classes[TAM_CLASSES + 1];
extern TAM_HIDDEN uint8_t tam_class_by_granules[TAM_MAX_CELL / TAM_GRANULE + 1];

void tam_classes_init(void);

// The size, padding included, is at most TAM_MAX_CELL.
TAM_INLINE unsigned tam_class_for(size_t bytes)
{
    return tam_class_by_granules[(bytes + TAM_GRANULE - 1) / TAM_GRANULE];
}
