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

static void gather(struct tam_object object, void *unused)
{
    (void)unused;
    if (tam_kinds[object.page->kind].disclaim && !tam_survives(object.begin) &&
        !tam_vector_push(&dead, object.begin))
        tam_mark_pointer(object.begin);
}

void tam_disclaim_gather_dead(void)
{
    if (!tam_disclaim_in_use)
        return;
    tam_rooted_visit_objects(gather, NULL);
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
