// A pause skips settled ephemerons: they, their keys and their values are all marked. An entry's
// tag is the low bits of the value that was last known to be.
#include "gc/weak/ephemerons.h"

#include "gc/heap/tags.h"
#include "gc/mark/await.h"
#include "gc/mark/mark.h"
#include "gc/os/table.h"
#include "gc/weak/places.h"
#include "gc/weak/share.h"

struct tam_table tam_ephemerons = {.entry_bytes = sizeof(struct tam_entry)};

static struct tamis_ephemeron *ephemeron_of(const struct tam_entry *entry)
{
    return (struct tamis_ephemeron *)entry->key;
}

bool tam_ephemerons_add(struct tamis_ephemeron *ephemeron)
{
    return tam_places_note(ephemeron) && tam_table_add(&tam_ephemerons, (uintptr_t)ephemeron);
}

void tam_ephemerons_visit(void (*visit)(const struct tamis_ephemeron *, void *), void *context)
{
    TAM_FOR_EACH_ENTRY (struct tam_entry, entry, &tam_ephemerons, false)
        visit(ephemeron_of(entry), context);
}

static uint32_t tag_for(const void *value)
{
    return (uint32_t)(uintptr_t)value;
}

static void mark_value(const void *entry, const void *unused)
{
    (void)unused;
    void *const *value = &ephemeron_of(entry)->value;
    ((struct tam_entry *)entry)->tag = tag_for(*value);
    tam_mark_word(tam_leader, (uintptr_t)*value, value, TAM_REACH_ANYWHERE);
}

bool tam_ephemerons_presettle(void *entry)
{
    const struct tamis_ephemeron *ephemeron = ephemeron_of(entry);
    if (!tam_survives(ephemeron) || !tam_survives(ephemeron->key))
        return false;
    mark_value(entry, NULL);
    return true;
}

void tam_ephemerons_set_value(struct tamis_ephemeron *ephemeron, const void *value)
{
    tam_assert_held(&tam_collector_lock);
    if (!ephemeron->key)
        return;
    __atomic_store_n(&ephemeron->value, (void *)value, __ATOMIC_RELEASE);
    struct tam_entry *entry =
        tam_survives(ephemeron) ? tam_table_find(&tam_ephemerons, (uintptr_t)ephemeron) : NULL;
    if (!entry || !tam_table_is_settled(&tam_ephemerons, entry))
        return;
    if (tam_survives(value) && !tam_tags.in_use)
        entry->tag = tag_for(value);
    else if (!tam_table_renew(&tam_ephemerons, entry))
        tam_ephemerons.settled = 0;
}

bool tam_ephemeron_is_unchanged_at(const void *slot)
{
    const struct tam_entry *entry =
        tam_table_find(&tam_ephemerons, (uintptr_t)slot - offsetof(struct tamis_ephemeron, value));
    return entry && entry->tag == tag_for(ephemeron_of(entry)->value);
}

static void await_key(const void *entry, const void *unused)
{
    tam_await(ephemeron_of(entry)->key, mark_value, entry, unused);
}

void tam_ephemerons_await(void)
{
    TAM_FOR_EACH_ENTRY (struct tam_entry, entry, &tam_ephemerons, true)
        tam_await(ephemeron_of(entry), await_key, entry, NULL);
}

static void clear_if_dead(void *entry)
{
    if (!tam_survives(ephemeron_of(entry)->key))
        *ephemeron_of(entry) = (struct tamis_ephemeron){0};
}

void tam_ephemerons_clear_dead(void)
{
    tam_weak_share_pass(&tam_ephemerons, clear_if_dead);
}

static bool is_in_use(void *entry)
{
    return tam_survives(ephemeron_of(entry)) && ephemeron_of(entry)->key;
}

void tam_ephemerons_drop_unused(void)
{
    tam_table_retain(&tam_ephemerons, is_in_use);
}

void tam_ephemerons_forget(const void *object)
{
    struct tam_entry *entry = tam_table_find(&tam_ephemerons, (uintptr_t)object);
    if (entry)
        tam_table_remove(&tam_ephemerons, entry);
}
