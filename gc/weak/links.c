// A pause skips settled links: their targets and holders are marked, so neither can die.
#include "gc/weak/links.h"

#include "gc/mark/mark.h"
#include "gc/weak/places.h"
#include "gc/weak/share.h"

// Between pauses, all are armed. A doubtful one lies in an object that only a finalizer could keep.
enum { ARMED, DOUBTFUL, CLEARED };

struct tam_table tam_short_links = {.entry_bytes = sizeof(struct tam_link)};
struct tam_table tam_long_links = {.entry_bytes = sizeof(struct tam_link)};

static bool append(struct tam_table *links, void **link, const void *target)
{
    tam_assert_held(&tam_collector_lock);
    struct tam_link *added = tam_places_note(link) ? tam_table_add(links, (uintptr_t)link) : NULL;
    if (added)
        added->target = target;
    return added;
}

// A changed link is added anew, so that it is not settled.
int tam_links_add(struct tam_table *links, void **link, const void *target)
{
    struct tam_link *old = tam_table_find(links, (uintptr_t)link);
    // A young target may have the address of one that was freed by hand.
    if (old && old->target == target && tam_survives(target))
        return GC_DUPLICATE;
    if (old)
        tam_table_remove(links, old);
    if (!append(links, link, target))
        return GC_NO_MEMORY;
    return old ? GC_DUPLICATE : GC_SUCCESS;
}

int tam_links_move(struct tam_table *links, void **link, void **new_link)
{
    struct tam_link *old = tam_table_find(links, (uintptr_t)link);
    if (!old)
        return GC_NOT_FOUND;
    if (link == new_link)
        return GC_SUCCESS;
    if (tam_table_find(links, (uintptr_t)new_link))
        return GC_DUPLICATE;
    if (!tam_table_is_settled(links, old) && tam_places_note(new_link)) {
        tam_table_rekey(links, old, (uintptr_t)new_link);
        return GC_SUCCESS;
    }
    if (!append(links, new_link, old->target))
        return GC_NO_MEMORY;
    tam_links_remove(links, link);
    return GC_SUCCESS;
}

bool tam_links_remove(struct tam_table *links, void **link)
{
    struct tam_link *old = tam_table_find(links, (uintptr_t)link);
    if (old)
        tam_table_remove(links, old);
    return old;
}

bool tam_links_presettle(void *entry)
{
    const struct tam_link *link = entry;
    return tam_survives(link->target) && tam_survives((const void *)link->entry.key);
}

static void clear_if_dead(void *entry)
{
    struct tam_link *link = entry;
    if (!tam_survives(link->target)) {
        *(void **)link->entry.key = NULL;
        link->entry.tag = CLEARED;
    } else if (!tam_survives((const void *)link->entry.key)) {
        link->entry.tag = DOUBTFUL;
    }
}

void tam_links_clear_dead(struct tam_table *links)
{
    tam_weak_share_pass(links, clear_if_dead);
}

static bool is_in_use(void *link)
{
    struct tam_entry *entry = link;
    if (entry->tag == DOUBTFUL && tam_survives((const void *)entry->key))
        entry->tag = ARMED;
    return entry->tag == ARMED;
}

void tam_links_drop_unused(struct tam_table *links)
{
    tam_table_retain(links, is_in_use);
}
