// Vacancies: stretches of pages that a sweep has found room in, listed by kind in address order.
// Needs the heap lock.
#pragma once

#include "gc/heap/kinds.h"

enum { TAM_MAX_STRETCH_PAGES = 32 };

enum tam_grain {
    TAM_GRAIN_FINE,  // The holes are mostly too small for a long cell.
    TAM_GRAIN_ROOMY, // They are mostly large enough.
    TAM_GRAINS
};

struct tam_stretch {
    uint32_t page; // 0 for none.
    uint16_t pages;
    uint16_t free_granules;
};

// The free bytes in all the lists.
extern TAM_HIDDEN size_t tam_vacant_bytes;

void tam_vacancies_add(unsigned kind, enum tam_grain grain, struct tam_stretch stretch);
// Takes the first `most_pages` or fewer of the first stretch in a list.
struct tam_stretch tam_vacancies_take(unsigned kind, enum tam_grain grain, size_t most_pages);
void tam_vacancies_clear(void);
