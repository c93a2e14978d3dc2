// The state byte: one per 16-byte granule, beside the heap.
//
// It is zero unless a cell starts at its granule. So one load tells the marker that a word points
// at an object, whether that is marked, and how to scan it, and a stray word that points at free
// space marks nothing. Since it also holds the length, objects of any sizes can share a page.
//
//     bits 7-6  colour     bits 5-4  sort     bits 3-0  length
//
// A new object has no colour. Marking paints the heap's current colour, which survivors keep: a
// young collection leaves it alone and so skips them, while a full one swaps it for the other and
// so unmarks everything at once. An uncollectable object has both.
#pragma once

#include "gc/os/base.h"

enum {
    TAM_GRANULE_SHIFT = 4,
    TAM_GRANULE = 1 << TAM_GRANULE_SHIFT,
};

enum {
    TAM_COLOUR_A = 0x40,
    TAM_COLOUR_B = 0x80,
    TAM_UNCOLLECTABLE = TAM_COLOUR_A | TAM_COLOUR_B,
};

enum {
    TAM_SORT_MASK = 0x30,
    TAM_SORT_SCANNED = 0x00,   // Any word may be a pointer.
    TAM_SORT_DESCRIBED = 0x10, // Scanned as its kind's descriptor says.
    TAM_SORT_AWAITED = 0x20,   // Within a pause only: see gc/mark/await.h.
    TAM_SORT_LEAF = 0x30,      // Holds no pointers.
};

// The length is in granules, and never 0.
enum {
    TAM_LENGTH_MASK = 0x0f,
    TAM_LENGTH_LONG = 15, // That many or more: see tam_cell_granules.
};

// The sort and the length together are the shape: all that a marker needs to scan the object.
enum { TAM_SHAPE_MASK = TAM_SORT_MASK | TAM_LENGTH_MASK };

enum {
    TAM_STATE_FREE = 0,
    // Plus a length: no object, but a cell that was freed by hand and waits in a thread's bin. It
    // has both colours, so that markers and sweeps leave it there.
    TAM_STATE_BINNED = TAM_UNCOLLECTABLE | TAM_SORT_AWAITED,
};

TAM_INLINE unsigned tam_state_shape(unsigned state)
{
    return state & TAM_SHAPE_MASK;
}

TAM_INLINE unsigned tam_state_sort(unsigned state)
{
    return state & TAM_SORT_MASK;
}

TAM_INLINE unsigned tam_state_with_sort(unsigned state, unsigned sort)
{
    return (state & ~(unsigned)TAM_SORT_MASK) | sort;
}

TAM_INLINE bool tam_state_is_object(unsigned state)
{
    return state != TAM_STATE_FREE && (state & ~(unsigned)TAM_LENGTH_MASK) != TAM_STATE_BINNED;
}

TAM_INLINE bool tam_state_is_uncollectable(unsigned state)
{
    return state >= TAM_UNCOLLECTABLE;
}

TAM_INLINE unsigned tam_length_for(size_t granules)
{
    return (unsigned)tam_min(granules, TAM_LENGTH_LONG);
}
