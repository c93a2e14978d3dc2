// Scraps: small holes, sorted by size so that each request gets the smallest that it fits.
//
// Where a hole holds only a cell or two, going through holes in order wastes much of each, and
// mispredicts a branch at the end of each. Taking a scrap does neither.
//
// Scraps lie in pages that the thread owns, and have no states. A scrap's last word links it to the
// next of its length, so that it stays put as cells are cut from the front.
#pragma once

#include "gc/heap/state.h"

enum { TAM_LONGEST_SCRAP = 31 }; // In granules, like every length here.

struct tam_scrap_link {
    struct tam_scrap_link *next;
} __attribute__((may_alias));

struct tam_scraps {
    uint32_t lengths; // A bit for each list that is not empty.
    size_t granules;  // In all.
    // By length. List 0 takes what is left of a perfect fit, and is never read.
    struct tam_scrap_link *lists[TAM_LONGEST_SCRAP + 1];
};

TAM_INLINE void tam_scraps_link(struct tam_scraps *scraps, struct tam_scrap_link *link,
                                size_t length)
{
    link->next = scraps->lists[length];
    scraps->lists[length] = link;
    scraps->lengths |= 1U << length;
}

TAM_INLINE struct tam_scrap_link *tam_scraps_unlink(struct tam_scraps *scraps, size_t length)
{
    struct tam_scrap_link *link = scraps->lists[length];
    scraps->lists[length] = link->next;
    scraps->lengths ^= (uint32_t)!link->next << length;
    return link;
}

TAM_INLINE struct tam_scrap_link *tam_scrap_link_of(char *begin, size_t length)
{
    return (struct tam_scrap_link *)(begin + length * TAM_GRANULE) - 1;
}

TAM_INLINE void tam_scraps_add(struct tam_scraps *scraps, char *begin, size_t granules)
{
    scraps->granules += granules;
    for (; tam_unlikely(granules > TAM_LONGEST_SCRAP); granules -= TAM_LONGEST_SCRAP)
        tam_scraps_link(scraps, tam_scrap_link_of(begin, granules), TAM_LONGEST_SCRAP);
    tam_scraps_link(scraps, tam_scrap_link_of(begin, granules), granules);
}

// For a short cell.
TAM_INLINE bool tam_scraps_fit(const struct tam_scraps *scraps, size_t granules)
{
    return scraps->lengths >> granules;
}

// For one that fits. If the scraps were zero but for their links, so is the cell.
TAM_INLINE char *tam_scraps_take(struct tam_scraps *scraps, size_t granules)
{
    size_t rest = (unsigned)__builtin_ctz(scraps->lengths >> granules);
    size_t length = granules + rest;
    struct tam_scrap_link *link = tam_scraps_unlink(scraps, length);
    scraps->granules -= granules;
    tam_scraps_link(scraps, link, rest);
    char *cell = (char *)(link + 1) - length * TAM_GRANULE;
    tam_scrap_link_of(cell, granules)->next = NULL; // Which is the link, if nothing is left.
    return cell;
}
