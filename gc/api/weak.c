// Disappearing links, toggle references and ephemerons.
#include "gc/alloc/allocate.h"
#include "gc/api/accessors.h"
#include "gc/cycle/schedule.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/weak/ephemerons.h"
#include "gc/weak/links.h"
#include "gc/weak/toggles.h"

#include <gc/tamis_weak.h>

static void check_link(void **link)
{
    if (tam_unlikely(!link || (uintptr_t)link % sizeof *link))
        tam_fatal("a disappearing link must be an aligned word, which %p is not", (void *)link);
}

static int add_link(struct tam_table *links, void **link, const void *target)
{
    check_link(link);
    if (GC_find_leak)
        return GC_UNIMPLEMENTED;
    TAM_LOCK_SCOPE();
    tam_schedule_spend_on_tables(sizeof(struct tam_link));
    return tam_links_add(links, link, target);
}

static int move_link(struct tam_table *links, void **link, void **new_link)
{
    check_link(new_link);
    TAM_LOCK_SCOPE();
    return tam_links_move(links, link, new_link);
}

static int remove_link(struct tam_table *links, void **link)
{
    TAM_LOCK_SCOPE();
    return tam_links_remove(links, link);
}

int GC_general_register_disappearing_link(void **link, const void *target)
{
    return add_link(&tam_short_links, link, target);
}

int GC_register_disappearing_link(void **link)
{
    const void *holder = tam_object_at(link).begin;
    if (!holder)
        tam_fatal("GC_register_disappearing_link(%p): the link is not in an object", (void *)link);
    return add_link(&tam_short_links, link, holder);
}

int GC_move_disappearing_link(void **link, void **new_link)
{
    return move_link(&tam_short_links, link, new_link);
}

int GC_unregister_disappearing_link(void **link)
{
    return remove_link(&tam_short_links, link);
}

int GC_register_long_link(void **link, const void *target)
{
    return add_link(&tam_long_links, link, target);
}

int GC_move_long_link(void **link, void **new_link)
{
    return move_link(&tam_long_links, link, new_link);
}

int GC_unregister_long_link(void **link)
{
    return remove_link(&tam_long_links, link);
}

TAM_LOCKED_ACCESSORS(GC_toggleref_func, toggleref_func, tam_toggles_callback)

int GC_toggleref_add(void *object, int is_strong)
{
    TAM_LOCK_SCOPE();
    return !tam_toggles_callback || tam_toggles_add(object, is_strong) ? GC_SUCCESS : GC_NO_MEMORY;
}

struct tamis_ephemeron *tamis_ephemeron_new(const void *key, const void *value)
{
    struct tamis_ephemeron *ephemeron = tam_allocate(sizeof *ephemeron, TAM_KIND_LEAF);
    if (!ephemeron)
        return NULL;
    TAM_LOCK_SCOPE();
    *ephemeron = (struct tamis_ephemeron){(void *)key, key ? (void *)value : NULL};
    tam_schedule_spend_on_tables(sizeof(struct tam_entry));
    return tam_ephemerons_add(ephemeron) ? ephemeron : NULL;
}

// The fields change only while threads are stopped, and a pointer that has been read is a root.
void *tamis_ephemeron_key(const struct tamis_ephemeron *ephemeron)
{
    return __atomic_load_n(&ephemeron->key, __ATOMIC_RELAXED);
}

void *tamis_ephemeron_value(const struct tamis_ephemeron *ephemeron)
{
    return __atomic_load_n(&ephemeron->value, __ATOMIC_ACQUIRE);
}

void tamis_ephemeron_set_value(struct tamis_ephemeron *ephemeron, const void *value)
{
    TAM_LOCK_SCOPE();
    tam_ephemerons_set_value(ephemeron, value);
}
