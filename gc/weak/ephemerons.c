// A value can be replaced at any time, so even a young collection looks at every ephemeron.
#include "gc/weak/ephemerons.h"

#include "gc/mark/mark.h"
#include "gc/mark/watch.h"
#include "gc/os/table.h"

static struct tam_table ephemerons = {.entry_bytes = sizeof(struct tam_entry)};

static struct tamis_ephemeron *ephemeron_of(const struct tam_entry *entry)
{
    return (struct tamis_ephemeron *)entry->key;
}

bool tam_ephemerons_add(struct tamis_ephemeron *ephemeron)
{
    tam_block_watch(ephemeron);
    return tam_table_add(&ephemerons, (uintptr_t)ephemeron);
}

void tam_ephemerons_visit(void (*visit)(const struct tamis_ephemeron *, void *), void *context)
{
    TAM_FOR_EACH_ENTRY (struct tam_entry, entry, &ephemerons, false)
        visit(ephemeron_of(entry), context);
}

static void mark_value(const void *ephemeron, const void *unused)
{
    (void)unused;
    void *const *value = &((const struct tamis_ephemeron *)ephemeron)->value;
    tam_mark_word(&tam_leader, (uintptr_t)*value, value, TAM_REACH_ANYWHERE);
}

static void watch_key(const void *ephemeron, const void *unused)
{
    tam_watch(((const struct tamis_ephemeron *)ephemeron)->key, mark_value, ephemeron, unused);
}

void tam_ephemerons_watch(void)
{
    TAM_FOR_EACH_ENTRY (struct tam_entry, entry, &ephemerons, false)
        tam_watch(ephemeron_of(entry), watch_key, ephemeron_of(entry), NULL);
}

void tam_ephemerons_clear_dead(void)
{
    TAM_FOR_EACH_ENTRY (struct tam_entry, entry, &ephemerons, false)
        if (!tam_survives(ephemeron_of(entry)->key))
            *ephemeron_of(entry) = (struct tamis_ephemeron){0};
}

static bool is_in_use(void *entry)
{
    return tam_survives(ephemeron_of(entry)) && ephemeron_of(entry)->key;
}

void tam_ephemerons_drop_unused(void)
{
    tam_table_retain(&ephemerons, false, is_in_use);
}

void tam_ephemerons_forget(struct tam_object object)
{
    struct tam_entry *entry = tam_table_find(&ephemerons, (uintptr_t)object.begin);
    if (entry)
        tam_table_remove(&ephemerons, entry);
}
