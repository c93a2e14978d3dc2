// Scraps: small holes, sorted by size so that each request gets the smallest that it fits.
//
// Where a hole holds only a cell or two, going through holes in order wastes much of each, and
// mispredicts a branch at the end of each. Taking a scrap does neither.
//
// Scraps lie in pages that the thread owns. Each starts with its header, and has no state.
#pragma once

#include "gc/heap/state.h"

struct tam_scrap {
    struct tam_scrap *next;
    size_t granules;
};

static_assert(sizeof(struct tam_scrap) == TAM_GRANULE, "the smallest hole must hold one");

struct tam_scraps {
    // By length, as in a state. List 0 takes what is left of a perfect fit, and is never read.
    struct tam_scrap *lists[TAM_LENGTH_LONG + 1];
    unsigned lengths; // A bit for each list that is not empty.
    size_t granules;  // In all.
    struct tam_scrap nothing;
};

TAM_INLINE void tam_scraps_add(struct tam_scraps *scraps, void *begin, size_t granules)
{
    uintptr_t is_empty = -(uintptr_t)(granules == 0);
    __asm__("" : "+r"(is_empty)); // Or the compiler makes a branch of it after all.
    uintptr_t place = (uintptr_t)begin;
    struct tam_scrap *scrap = (void *)(place ^ ((place ^ (uintptr_t)&scraps->nothing) & is_empty));
    unsigned length = tam_length_for(granules);
    *scrap = (struct tam_scrap){scraps->lists[length], granules};
    scraps->lists[length] = scrap;
    scraps->lengths |= 1U << length;
}

// For a short cell. NULL if it fits in none. If the scraps were zero but for their headers, so is
// the cell.
TAM_INLINE char *tam_scraps_take(struct tam_scraps *scraps, size_t granules)
{
    unsigned fitting = scraps->lengths >> granules;
    if (tam_unlikely(!fitting))
        return NULL;
    size_t length = granules + (size_t)__builtin_ctz(fitting);
    struct tam_scrap *scrap = scraps->lists[length];
    struct tam_scrap header = *scrap;
    *scrap = (struct tam_scrap){0};
    scraps->lists[length] = header.next;
    scraps->lengths ^= (unsigned)!header.next << length;
    scraps->granules -= granules;
    tam_scraps_add(scraps, scrap + granules, header.granules - granules);
    return (char *)scrap;
}
