#include "gc/weak/disclaim.h"

#include "gc/mark/mark.h"

struct tam_census tam_disclaim_pending;

static bool any_registered;
static TAM_VECTOR(char *) dead;

void tam_disclaim_register(unsigned kind, GC_disclaim_proc procedure, bool keeps_referents)
{
    tam_kinds[kind].disclaim = procedure;
    tam_kinds[kind].keeps_referents = procedure && keeps_referents;
    any_registered = true;
}

static void keep(const char *object)
{
    tam_mark_word(&tam_leader, (uintptr_t)object, NULL, TAM_REACH_ANYWHERE);
}

static void gather(struct tam_object object, void *unused)
{
    (void)unused;
    if (tam_survives(object.begin))
        return;
    if (!tam_vector_push(&dead, object.begin))
        keep(object.begin);
    else if (tam_kind_is_leaf(&tam_kinds[object.block->kind]))
        tam_disclaim_pending.leaf += object.bytes;
    else
        tam_disclaim_pending.scanned += object.bytes;
}

void tam_disclaim_gather_dead(void)
{
    if (!any_registered)
        return;
    TAM_FOR_EACH_BLOCK (block)
        if (tam_kinds[block->kind].disclaim)
            tam_block_visit_objects(block, gather, NULL);
    for (size_t i = 0; i < dead.count; i++)
        keep(dead.items[i]);
    tam_mark_drain();
}

// An object whose procedure keeps it may point to one that is freed here; the program knows.
void tam_disclaim_run(void (*forget)(struct tam_object object))
{
    if (!dead.count)
        return;
    for (size_t i = 0; i < dead.count; i++) {
        struct tam_object object = tam_object_starting_at(dead.items[i]);
        if (tam_kinds[object.block->kind].disclaim(object.begin))
            continue;
        if (object.block->watched)
            forget(object);
        tam_state_store(object.begin, TAM_STATE_FREE);
        object.block->touched = true;
    }
    tam_vector_trim(&dead);
    dead.count = 0;
    tam_disclaim_pending = (struct tam_census){0};
    tam_sweep(TAM_SWEEP_HAND_FREED, false);
}
