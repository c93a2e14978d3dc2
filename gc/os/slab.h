// Fixed-size records for the collector's own use. They never move and are no roots.
// The caller synchronises. Declare one as `struct tam_slab slab = {.size = sizeof(record)}`.
#pragma once

#include "gc/os/base.h"

struct tam_slab {
    size_t size;
    void *recycled;
    char *next;
    char *end;
};

// Returns a zeroed record aligned to 16 bytes, or NULL if memory is exhausted.
void *tam_slab_take(struct tam_slab *slab);
void tam_slab_give(struct tam_slab *slab, void *record);
