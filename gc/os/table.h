// A hash table keyed by address, whose entries lie in one array in the order they were added.
//
// Every collection walks such tables from end to end, so they are laid out for that: the walk is
// sequential, and can skip the entries that an earlier one has settled. Keys may repeat. The
// caller synchronises, and adding may move the entries. No table is a root.
//
// A large table doubles its buckets and closes its gaps a little at a time, as entries are added,
// so that no one addition takes long.
#pragma once

#include "gc/os/vector.h"

// The start of every entry.
struct tam_entry {
    uintptr_t key; // 0 once removed.
    uint32_t next; // In its bucket: an index plus one.
    uint32_t tag;  // The caller's.
};

// Declare one as `struct tam_table table = {.entry_bytes = sizeof(entry)}`.
struct tam_table {
    size_t entry_bytes;
    TAM_VECTOR(char) storage;
    TAM_VECTOR(uint32_t) buckets;
    size_t length; // Removed entries included.
    size_t removed;
    size_t settled; // The entries before this one are known to survive the current marking.
    size_t unsplit; // The first so many buckets still serve their twins in the upper half too.
    // No entry lies in [slide_to, slide_from). Those above are being moved down, unless both are 0.
    size_t slide_to;
    size_t slide_from;
    size_t adds_to_upkeep;
};

TAM_INLINE void *tam_table_at(const struct tam_table *table, size_t index)
{
    return table->storage.items + index * table->entry_bytes;
}

TAM_INLINE size_t tam_table_count(const struct tam_table *table)
{
    return table->length - table->removed;
}

TAM_INLINE bool tam_table_is_settled(const struct tam_table *table, const void *entry)
{
    return entry < tam_table_at(table, table->settled);
}

// Neighbouring keys get neighbouring buckets, as objects are often registered in address order.
TAM_INLINE uint32_t *tam_table_bucket(const struct tam_table *table, uintptr_t key)
{
    size_t hash = (key >> 4) + (key >> 3 & 1) * 257 + ((key >> 12) * 0x9e3779b97f4a7c15 >> 32);
    size_t mask = table->buckets.count - 1;
    if (tam_unlikely(table->unsplit) && (hash & mask / 2) < table->unsplit)
        mask /= 2;
    return &table->buckets.items[hash & mask];
}

TAM_INLINE void *tam_table_search(const struct tam_table *table, uint32_t next, uintptr_t key,
                                  uintptr_t ignored_bits)
{
    while (next) {
        struct tam_entry *entry = tam_table_at(table, next - 1);
        if ((entry->key & ~ignored_bits) == key)
            return entry;
        next = entry->next;
    }
    return NULL;
}

// The newest entry with this key, or NULL.
TAM_INLINE void *tam_table_find(const struct tam_table *table, uintptr_t key)
{
    return table->length ? tam_table_search(table, *tam_table_bucket(table, key), key, 0) : NULL;
}

// The next entry with the same key as this one.
TAM_INLINE void *tam_table_find_older(const struct tam_table *table, const void *entry)
{
    const struct tam_entry *newer = entry;
    return tam_table_search(table, newer->next, newer->key, 0);
}

// An entry whose key is any byte of this aligned word. They all share a bucket.
TAM_INLINE void *tam_table_find_in_word(const struct tam_table *table, uintptr_t word)
{
    return table->length ? tam_table_search(table, *tam_table_bucket(table, word), word, 7) : NULL;
}

// Returns an entry with only its key set, or NULL if memory is exhausted.
void *tam_table_add(struct tam_table *table, uintptr_t key);
void tam_table_remove(struct tam_table *table, void *entry);
void tam_table_rekey(struct tam_table *table, void *entry, uintptr_t key);
void tam_table_clear(struct tam_table *table);

// Iterates over the entries, or if `recent` only over those that are not settled.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be parenthesised.
#define TAM_FOR_EACH_ENTRY(type, entry, table, recent)                                             \
    for (type * (entry) = tam_table_at(table, (recent) ? (table)->settled : 0);                    \
         (void *)(entry) < tam_table_at(table, (table)->length); (entry)++)                        \
        if (((struct tam_entry *)(entry))->key)
// NOLINTEND(bugprone-macro-parentheses)

// Drops the unsettled entries for which `keep` is false, and settles the others.
void tam_table_retain(struct tam_table *table, bool (*keep)(void *entry));

// Makes an entry the newest, and so unsettled. False if memory is exhausted.
bool tam_table_renew(struct tam_table *table, void *entry);

// Looks at the next `count` unsettled entries: settles those that are `sure` to survive, and renews
// the others. For a table whose keys do not repeat.
void tam_table_presettle(struct tam_table *table, size_t count, bool (*sure)(void *entry));

// Whether that would settle a good share of them, going by a sample. Renewing an entry takes ten
// times as long as a pause would take over it.
bool tam_table_is_worth_presettling(const struct tam_table *table, bool (*sure)(void *entry));

// Counts some removed entries too.
TAM_INLINE size_t tam_table_unsettled(const struct tam_table *table)
{
    size_t gap = tam_saturating_sub(table->slide_from, tam_max(table->slide_to, table->settled));
    return table->length - table->settled - gap;
}

TAM_INLINE size_t tam_table_bytes(const struct tam_table *table)
{
    return tam_table_count(table) * (table->entry_bytes + sizeof *table->buckets.items);
}
