#include "gc/weak/disclaim.h"

#include "gc/heap/cards.h"
#include "gc/mark/mark.h"

bool tam_disclaim_in_use;

static TAM_VECTOR(char *) dead;

void tam_disclaim_register(unsigned kind, GC_disclaim_proc procedure, bool keeps_referents)
{
    tam_assert_held(&tam_collector_lock);
    TAM_HEAP_LOCK_SCOPE();
    tam_kinds[kind].disclaim = procedure;
    tam_kinds[kind].keeps_referents = procedure && keeps_referents;
    tam_disclaim_in_use = true;
    for (size_t page = 0; page < tam_space_pages(); page++) {
        if (tam_space.pages[page].use != TAM_PAGE_UNUSED && tam_space.pages[page].kind == kind) {
            tam_bitmap_fill(TAM_BITMAP_ROOTED, true, page, page + 1);
            tam_cards_set(page, page + 1);
        }
    }
}

// Looks at 64 states at a time, so that live objects cost a pause next to nothing.
static void gather_from(size_t page)
{
    struct tam_page entry = tam_page_entry(page);
    if ((entry.use != TAM_PAGE_CELLS && entry.use != TAM_PAGE_LARGE_FIRST) ||
        !tam_kinds[entry.kind].disclaim)
        return;
    for (size_t at = page * TAM_PAGE_GRANULES; at < (page + 1) * TAM_PAGE_GRANULES; at += 64) {
        const uint8_t *states = tam_space.states + at;
        uint64_t unmarked = tam_bytes64_having(states, UINT8_MAX) &
                            ~tam_bytes64_having(states, (uint8_t)tam_space.colour);
        for (; unmarked; unmarked &= unmarked - 1) {
            char *begin = tam_granule_address(at + (size_t)__builtin_ctzll(unmarked));
            if (!tam_vector_push(&dead, begin))
                tam_mark_pointer(begin);
        }
    }
}

void tam_disclaim_gather_dead(void)
{
    if (!tam_disclaim_in_use)
        return;
    dead.count = 0; // The last collection may have been dropped after it got this far.
    TAM_FOR_EACH_RUN (TAM_BITMAP_ROOTED, run, run_end, 0, tam_space_pages())
        for (size_t page = run; page < run_end; page++)
            gather_from(page);
    for (size_t i = 0; i < dead.count; i++)
        tam_mark_pointer(dead.items[i]);
    tam_mark_drain();
}

// A procedure sees its object unmarked, unless the program has marked it since. No sweep can come
// between, as the heap lock is held. An object whose procedure keeps it may point to one that is
// freed here; the program knows.
void tam_disclaim_run(void (*release)(struct tam_object object))
{
    tam_assert_held(&tam_heap_lock);
    for (size_t i = 0; i < dead.count; i++)
        tam_mark_set(tam_object_starting_at(dead.items[i]), false);
    for (size_t i = 0; i < dead.count; i++) {
        char *begin = dead.items[i];
        bool kept = tam_kinds[tam_object_starting_at(begin).page->kind].disclaim(begin);
        if (kept)
            tam_mark_set(tam_object_starting_at(begin), true);
        else
            release(tam_object_starting_at(begin));
    }
    tam_vector_trim(&dead);
    dead.count = 0;
}
