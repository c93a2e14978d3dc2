// The part of sweeping that needs no lock: killing a page's unmarked cells, and counting the rest.
//
// Whole vectors of states are written back, so no other thread may be changing one on the page.
#pragma once

#include "gc/heap/sweep.h"

// Brings the counts of the unswept pages of cells in [page, end) up to date.
void tam_tally_pages(size_t page, size_t end, enum tam_sweep sort);

// Whether that has found no cell on the page, nor a part of one.
TAM_INLINE bool tam_tally_is_empty(const struct tam_page *entry)
{
    return entry->free == UINT8_MAX;
}

// Returns the granules of the cells that are left, and does not keep the counts.
size_t tam_tally_out_of_turn(size_t page);
