#include "gc/heap/vacancies.h"

#include <string.h>

size_t tam_vacant_bytes;

// Linked through tam_space.vacancies, by each stretch's first page.
static struct list {
    uint32_t first;
    uint32_t last;
} lists[TAM_MAX_KINDS][TAM_GRAINS];

// By kind. Bit 0 is for the time since the last sweep began, and bit 1 for that before.
static uint8_t wide_claims[TAM_MAX_KINDS];

void tam_vacancies_add(unsigned kind, unsigned grain, struct tam_stretch stretch)
{
    tam_assert_held(&tam_heap_lock);
    struct list *list = &lists[kind][grain];
    tam_space.vacancies[stretch.page] =
        (struct tam_vacancy){.pages = stretch.pages, .free_granules = stretch.free_granules};
    *(list->first ? &tam_space.vacancies[list->last].next : &list->first) = stretch.page;
    list->last = stretch.page;
    tam_vacant_bytes += (size_t)stretch.free_granules * TAM_GRANULE;
}

struct tam_stretch tam_vacancies_take(unsigned kind, unsigned grain, size_t most_pages)
{
    tam_assert_held(&tam_heap_lock);
    struct list *list = &lists[kind][grain];
    if (!list->first)
        return (struct tam_stretch){0};
    struct tam_vacancy rest = tam_space.vacancies[list->first];
    struct tam_stretch taken = {list->first, (uint16_t)tam_min(rest.pages, most_pages), 0};
    for (size_t page = taken.page; page < taken.page + taken.pages; page++) {
        taken.free_granules += tam_space.pages[page].free;
        tam_space.pages[page].touched = true;
    }
    rest.pages -= taken.pages;
    rest.free_granules -= taken.free_granules;
    list->first = rest.pages ? taken.page + taken.pages : rest.next;
    if (rest.pages)
        tam_space.vacancies[list->first] = rest;
    if (list->last == taken.page)
        list->last = list->first;
    tam_vacant_bytes -= (size_t)taken.free_granules * TAM_GRANULE;
    return taken;
}

void tam_vacancies_clear(void)
{
    tam_assert_held(&tam_heap_lock);
    memset(lists, 0, tam_kind_count * sizeof *lists);
    tam_vacant_bytes = 0;
    for (size_t kind = 0; kind < tam_kind_count; kind++)
        wide_claims[kind] <<= 1;
}

void tam_vacancies_note_wide_claim(unsigned kind)
{
    wide_claims[kind] |= 1;
}

bool tam_vacancies_should_be_wide(unsigned kind)
{
    return wide_claims[kind] & 2;
}
