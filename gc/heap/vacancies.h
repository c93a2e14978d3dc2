// Vacancies: stretches of pages that a sweep has found room in, listed by kind and grain in address
// order. Needs the heap lock.
#pragma once

#include "gc/heap/kinds.h"

enum { TAM_MAX_STRETCH_PAGES = 32 };

// A stretch's grain says how much room it has for each cell in it, and so how large its holes are.
// Those of the first are mostly too small for a long cell, and each next one starts at four times
// as much.
enum { TAM_GRAINS = 4, TAM_FINE_GRANULES = 8 };

TAM_INLINE unsigned tam_grain_for(size_t free_granules, size_t cells)
{
    unsigned grain = 0;
    while (grain < TAM_GRAINS - 1 && free_granules >= cells * TAM_FINE_GRANULES << 2 * grain)
        grain++;
    return grain;
}

struct tam_stretch {
    uint32_t page; // 0 for none.
    uint16_t pages;
    uint16_t free_granules;
};

// The free bytes in all the lists.
extern TAM_HIDDEN size_t tam_vacant_bytes;

void tam_vacancies_add(unsigned kind, unsigned grain, struct tam_stretch stretch);
// Takes the first `most_pages` or fewer of the first stretch in a list.
struct tam_stretch tam_vacancies_take(unsigned kind, unsigned grain, size_t most_pages);
// As a sweep begins.
void tam_vacancies_clear(void);

// The first is for a claim that has to hold a cell of over a page. The second says whether the kind
// had one between the last two sweeps.
void tam_vacancies_note_wide_claim(unsigned kind);
bool tam_vacancies_should_be_wide(unsigned kind);
