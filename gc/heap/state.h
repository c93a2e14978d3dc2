// The state byte: one per 16-byte granule, beside the heap.
//
// It is zero unless an allocated object starts at its granule. So one load tells the marker that a
// word points at an object, whether that is marked, and how to scan it, and a stray word that
// points at a free cell marks nothing.
//
// The two high bits are the colour. A new object has none. Marking paints the heap's current
// colour, which survivors keep: a young collection leaves it alone and so skips them, while a full
// one swaps it for the other and so unmarks everything at once. An uncollectable object has both.
#pragma once

#include "gc/os/base.h"

enum {
    TAM_GRANULE_SHIFT = 4,
    TAM_GRANULE = 1 << TAM_GRANULE_SHIFT,
};

enum {
    TAM_COLOUR_A = 0x40,
    TAM_COLOUR_B = 0x80,
    TAM_PINNED = TAM_COLOUR_A | TAM_COLOUR_B,
};

// The six low bits are the shape.
enum {
    TAM_SHAPE_MASK = 0x3f,
    TAM_SHAPE_MAX_GRANULES = 56, // From 1 to here: scan that many granules.
    TAM_SHAPE_WHOLE = 59,        // Scan it all; the page table has the size.
    TAM_SHAPE_BY_KIND = 60,      // Scan as the kind's descriptor says.
    TAM_SHAPE_WATCHED = 61,      // During marking only: see gc/mark/watch.h.
    TAM_SHAPE_CACHED = 62,       // No object: see TAM_STATE_CACHED.
    TAM_SHAPE_LEAF = 63,         // Holds no pointers.
};

enum {
    TAM_STATE_FREE = 0,
    // Freed by hand and waiting in a thread's run. Pinned, so that sweeping leaves it there.
    TAM_STATE_CACHED = TAM_PINNED | TAM_SHAPE_CACHED,
};

TAM_INLINE unsigned tam_state_shape(unsigned state)
{
    return state & TAM_SHAPE_MASK;
}

TAM_INLINE bool tam_state_is_object(unsigned state)
{
    return state != TAM_STATE_FREE && state != TAM_STATE_CACHED;
}

TAM_INLINE bool tam_state_is_pinned(unsigned state)
{
    return state >= TAM_PINNED;
}

// The shape that scans every word of a cell.
TAM_INLINE unsigned tam_shape_conservative(size_t cell_bytes)
{
    size_t granules = cell_bytes / TAM_GRANULE;
    return granules <= TAM_SHAPE_MAX_GRANULES ? (unsigned)granules : TAM_SHAPE_WHOLE;
}
