#include "gc/os/table.h"

#include <string.h>

enum { MIN_BUCKETS = 1024 };

static void link_entries(struct tam_table *table, size_t from)
{
    for (size_t i = from; i < table->length; i++) {
        struct tam_entry *entry = tam_table_at(table, i);
        if (!entry->key)
            continue;
        uint32_t *bucket = tam_table_bucket(table, entry->key);
        entry->next = *bucket;
        *bucket = (uint32_t)i + 1;
    }
}

// Chains run from newer entries to older, so the newest entry always heads its chain.
static void unlink_entries(struct tam_table *table, size_t from)
{
    for (size_t i = table->length; i-- > from;) {
        const struct tam_entry *entry = tam_table_at(table, i);
        if (entry->key)
            *tam_table_bucket(table, entry->key) = entry->next;
    }
}

static void rebuild_buckets(struct tam_table *table, size_t count)
{
    table->buckets.count = count;
    memset(table->buckets.items, 0, count * sizeof *table->buckets.items);
    link_entries(table, 0);
}

static void compact(struct tam_table *table, size_t from, bool (*keep)(void *entry))
{
    size_t kept = from;
    size_t settled = from;
    for (size_t i = from; i < table->length; i++) {
        tam_word *entry = tam_table_at(table, i);
        if (!((struct tam_entry *)entry)->key) {
            table->removed--;
        } else if (!keep || keep(entry)) {
            tam_word *place = tam_table_at(table, kept++);
            for (size_t word = 0; word < table->entry_bytes / sizeof *place; word++) {
                place[word] = entry[word];
                tam_compiler_barrier(); // Too short to be worth the compiler's call to memmove.
            }
            settled += i < table->settled;
        }
    }
    table->length = kept;
    table->settled = settled;
}

static TAM_NOINLINE bool make_room(struct tam_table *table)
{
    size_t buckets = tam_max(table->buckets.count, MIN_BUCKETS);
    if (tam_table_count(table) > buckets / 2)
        buckets *= 2;
    if (buckets > UINT32_MAX || !tam_vector_reserve(&table->buckets, buckets))
        return false;
    if (table->removed)
        compact(table, 0, NULL);
    rebuild_buckets(table, buckets);
    return true;
}

void *tam_table_add(struct tam_table *table, uintptr_t key)
{
    if (table->length >= table->buckets.count && !make_room(table))
        return NULL;
    if (!tam_vector_reserve(&table->storage, (table->length + 1) * table->entry_bytes))
        return NULL;
    struct tam_entry *entry = tam_table_at(table, table->length++);
    uint32_t *bucket = tam_table_bucket(table, key);
    *entry = (struct tam_entry){.key = key, .next = *bucket};
    *bucket = (uint32_t)table->length;
    return entry;
}

void tam_table_remove(struct tam_table *table, void *entry)
{
    struct tam_entry *target = entry;
    uint32_t *link = tam_table_bucket(table, target->key);
    for (struct tam_entry *other; (other = tam_table_at(table, *link - 1)) != target;)
        link = &other->next;
    *link = target->next;
    target->key = 0;
    if (target == tam_table_at(table, table->length - 1) && table->length > table->settled)
        table->length--;
    else
        table->removed++;
}

void tam_table_clear(struct tam_table *table)
{
    if (!table->length)
        return;
    tam_vector_free(&table->storage);
    tam_vector_free(&table->buckets);
    table->length = table->removed = table->settled = 0;
}

void tam_table_retain(struct tam_table *table, bool (*keep)(void *entry))
{
    size_t length_before = table->length;
    if (!length_before)
        return;
    if (table->settled) {
        size_t from = table->settled;
        unlink_entries(table, from);
        compact(table, from, keep);
        link_entries(table, from);
    } else {
        compact(table, 0, keep);
        // Sized for a cycle like the last one.
        size_t buckets = table->buckets.count;
        while (buckets > MIN_BUCKETS && buckets / 4 > length_before)
            buckets /= 2;
        rebuild_buckets(table, buckets);
        table->storage.count = length_before * table->entry_bytes;
        tam_vector_trim(&table->storage);
        tam_vector_trim(&table->buckets);
    }
    table->settled = table->length;
}

bool tam_table_renew(struct tam_table *table, void *entry)
{
    uintptr_t key = ((struct tam_entry *)entry)->key;
    struct tam_entry *added = tam_table_add(table, key);
    if (!added)
        return false;
    // Adding may have moved the old one.
    struct tam_entry *old = tam_table_find_older(table, added);
    added->tag = old->tag;
    memcpy(added + 1, old + 1, table->entry_bytes - sizeof *old);
    tam_table_remove(table, old);
    return true;
}

void tam_table_presettle(struct tam_table *table, size_t count, bool (*sure)(void *entry))
{
    for (; count > 0 && table->settled < table->length; count--) {
        struct tam_entry *entry = tam_table_at(table, table->settled);
        if (entry->key && !sure(entry) && !tam_table_renew(table, entry))
            return;
        // A renewed entry has left a gap, unless making room has closed it.
        entry = tam_table_at(table, table->settled);
        table->settled += !entry->key || sure(entry);
    }
}
