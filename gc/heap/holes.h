// Finds the holes between the cells of a stretch of pages, from their states alone.
//
// Each processor's file has the best instructions for it.
#pragma once

#include "gc/os/base.h"

enum {
    TAM_HOLES_STEP = 64, // Granules that are looked at together.
    TAM_ENOUGH_HOLES = 48,
    TAM_MOST_HOLES = TAM_ENOUGH_HOLES + TAM_HOLES_STEP,
};

// All places are in granules from the start of the stretch.
struct tam_hole {
    uint16_t begin, end;
};

struct tam_hole_search {
    uint16_t listed;    // The holes that end before here have been listed.
    uint16_t free_from; // The end of the last cell before there.
    uint16_t granules;  // In the stretch.
};

// Goes on until it has enough holes or is at the end, and returns how many it stored. `first` is
// the stretch's first granule.
size_t tam_holes_list(struct tam_hole holes[TAM_MOST_HOLES], struct tam_hole_search *search,
                      size_t first);
