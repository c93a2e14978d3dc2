// The search for holes in plain C, which each processor's file builds on.
#pragma once

#include "gc/heap/holes.h"
#include "gc/heap/object.h"
#include "gc/os/bytes16.h"

// A search under way, in registers.
struct tam_listing {
    struct tam_hole *holes;
    const uint8_t *states; // Of the stretch.
    size_t first;
    size_t at;
    size_t free_from;
    size_t count;
};

// Does not branch on whether there is a hole before the cell, as that is unpredictable.
TAM_INLINE void tam_holes_end_at(struct tam_listing *listing, size_t start)
{
    listing->holes[listing->count] =
        (struct tam_hole){(uint16_t)listing->free_from, (uint16_t)start};
    listing->count += listing->free_from < start;
}

// Lists the holes that end in the next TAM_HOLES_STEP granules.
TAM_INLINE void tam_holes_step(struct tam_listing *listing)
{
    for (uint64_t cells = tam_bytes64_having(listing->states + listing->at, UINT8_MAX); cells;
         cells &= cells - 1) {
        size_t start = listing->at + (size_t)__builtin_ctzll(cells);
        tam_holes_end_at(listing, start);
        listing->free_from =
            start + tam_cell_granules(listing->first + start, listing->states[start]);
    }
}

TAM_INLINE size_t tam_holes_loop(struct tam_hole *holes, struct tam_hole_search *search,
                                 size_t first, void (*step)(struct tam_listing *))
{
    const size_t end = search->granules;
    struct tam_listing listing = {.holes = holes,
                                  .states = tam_space.states + first,
                                  .first = first,
                                  .at = search->listed,
                                  .free_from = search->free_from};
    for (; listing.at < end && listing.count < TAM_ENOUGH_HOLES; listing.at += TAM_HOLES_STEP) {
        size_t ahead = listing.at + 4 * (size_t)TAM_PAGE_GRANULES;
        __builtin_prefetch(listing.states + ahead);
        __builtin_prefetch(tam_class_at(first + ahead));
        step(&listing);
    }
    if (listing.at == end)
        tam_holes_end_at(&listing, end);
    search->listed = (uint16_t)listing.at;
    search->free_from = (uint16_t)listing.free_from;
    return listing.count;
}
