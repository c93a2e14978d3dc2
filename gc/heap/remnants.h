// Remnants: the holes that a run of long cells has passed over, roughly sorted by size.
//
// Long cells differ so much in size that most holes are too small for the request that meets them.
// Kept for later requests, they are filled before larger holes are cut up. They use the lists of
// gc/heap/scraps.h, with a wider step from one list to the next, and are not cleared beforehand.
#pragma once

#include "gc/heap/scraps.h"

enum { TAM_REMNANT_STEP = 8 }; // In granules. The last list takes all that are longer.

// In a remnant's last granule, so that it stays put as cells are cut from the front.
struct tam_remnant {
    struct tam_scrap_link link;
    size_t granules;
} __attribute__((may_alias));

// For a hole that a long cell could fit in.
TAM_INLINE void tam_remnants_add(struct tam_scraps *lists, char *end, size_t granules)
{
    struct tam_remnant *remnant = (struct tam_remnant *)end - 1;
    remnant->granules = granules;
    lists->granules += granules;
    tam_scraps_link(lists, &remnant->link, tam_min(granules / TAM_REMNANT_STEP, TAM_LONGEST_SCRAP));
}

// Removes about the smallest that has room for a cell. NULL if there is none.
TAM_INLINE struct tam_remnant *tam_remnants_take(struct tam_scraps *lists, size_t granules)
{
    size_t list = tam_min((granules + TAM_REMNANT_STEP - 1) / TAM_REMNANT_STEP, TAM_LONGEST_SCRAP);
    if (!(lists->lengths >> list))
        return NULL;
    list += (unsigned)__builtin_ctz(lists->lengths >> list);
    struct tam_remnant *remnant = (struct tam_remnant *)lists->lists[list];
    if (remnant->granules < granules)
        return NULL;
    tam_scraps_unlink(lists, list);
    lists->granules -= remnant->granules;
    return remnant;
}
