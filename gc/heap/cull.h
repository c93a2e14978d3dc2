// Kills the unmarked cells that start on one page, and counts the rest, from their states alone.
//
// Each processor's file has the best instructions for it.
#pragma once

#include "gc/os/base.h"

// What is left of the cells. In granules.
struct tam_remains {
    uint16_t live;
    uint16_t starts;
    uint16_t end; // From the page's start. Exact only if the last cell reaches past the page.
    bool has_binned;
};

// Writes all the page's states back, so no other thread may be changing one.
struct tam_remains tam_cull(size_t page);
