#include "gc/os/table.h"

#include <string.h>

enum {
    MIN_BUCKETS = 1024,
    SMALL_LENGTH = 8192, // Rebuilding this many entries at once takes about 50 microseconds.
    ADDS_PER_UPKEEP = 32,
    STEPS_PER_UPKEEP = 8 * ADDS_PER_UPKEEP,
    FETCHED_AT_ONCE = 64,
    SAMPLES = 64,
};

// The word that leads to an entry with this key and index, or would if there were one.
static uint32_t *link_to(const struct tam_table *table, uintptr_t key, const void *entry)
{
    uint32_t *link = tam_table_bucket(table, key);
    for (struct tam_entry *newer;
         *link && (void *)(newer = tam_table_at(table, *link - 1)) > entry;)
        link = &newer->next;
    return link;
}

// Moving an entry takes a miss for its bucket and then one for each link of its chain. This lets
// those of the next few entries overlap, but for the entries that `stays` is true of.
static void fetch_chains(const struct tam_table *table, size_t from, bool (*stays)(void *entry))
{
    const uint32_t *links[FETCHED_AT_ONCE];
    size_t count = 0;
    for (size_t i = from; i < tam_min(from + FETCHED_AT_ONCE, table->length); i++) {
        struct tam_entry *entry = tam_table_at(table, i);
        if (entry->key && !(stays && stays(entry)))
            __builtin_prefetch(links[count++] = tam_table_bucket(table, entry->key));
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(tam_table_at(table, *links[i] - 1));
}

static void copy_entry(const struct tam_table *table, tam_word *to, const tam_word *from)
{
    for (size_t word = 0; word < table->entry_bytes / sizeof *to; word++) {
        to[word] = from[word];
        tam_compiler_barrier(); // Too short to be worth the compiler's call to memmove.
    }
}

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
    table->unsplit = 0;
    memset(table->buckets.items, 0, count * sizeof *table->buckets.items);
    link_entries(table, 0);
}

static void compact(struct tam_table *table, size_t from, bool (*keep)(void *entry))
{
    size_t kept = from;
    size_t settled = from;
    table->slide_to = tam_min(table->slide_to, from);
    table->slide_from = tam_min(table->slide_from, from);
    for (size_t i = from; i < table->length; i++) {
        tam_word *entry = tam_table_at(table, i);
        if (!((struct tam_entry *)entry)->key) {
            table->removed--;
        } else if (!keep || keep(entry)) {
            copy_entry(table, tam_table_at(table, kept++), entry);
            settled += i < table->settled;
        }
    }
    table->length = kept;
    table->settled = settled;
}

static void trim(struct tam_table *table, size_t length)
{
    table->storage.count = length * table->entry_bytes;
    tam_vector_trim(&table->storage);
    tam_vector_trim(&table->buckets);
}

static void rebuild(struct tam_table *table)
{
    size_t buckets = MIN_BUCKETS;
    while (buckets / 2 < tam_table_count(table))
        buckets *= 2;
    if (!tam_vector_reserve(&table->buckets, buckets))
        return;
    compact(table, 0, NULL);
    rebuild_buckets(table, buckets);
}

// Deals a chain out to its own bucket and the twin, keeping the order.
static void split_next_bucket(struct tam_table *table)
{
    uint32_t *low = &table->buckets.items[--table->unsplit];
    uint32_t *ends[] = {low, low + table->buckets.count / 2};
    for (uint32_t next = *low; next;) {
        struct tam_entry *entry = tam_table_at(table, next - 1);
        uint32_t **end = &ends[tam_table_bucket(table, entry->key) != low];
        **end = next;
        *end = &entry->next;
        next = entry->next;
    }
    *ends[0] = *ends[1] = 0;
}

static void grow_a_little(struct tam_table *table)
{
    size_t buckets = table->buckets.count;
    if (!table->unsplit && tam_table_count(table) >= buckets &&
        tam_vector_reserve(&table->buckets, 2 * buckets)) {
        table->unsplit = buckets;
        table->buckets.count = 2 * buckets;
    }
    for (size_t step = 0; step < STEPS_PER_UPKEEP && table->unsplit; step++)
        split_next_bucket(table);
}

static void slide_next_entry(struct tam_table *table)
{
    size_t from = table->slide_from++;
    struct tam_entry *entry = tam_table_at(table, from);
    if (!entry->key)
        return;
    size_t to = table->slide_to++;
    if (to == from)
        return;
    if (from >= table->settled)
        table->settled = tam_min(table->settled, to);
    *link_to(table, entry->key, entry) = (uint32_t)to + 1;
    copy_entry(table, tam_table_at(table, to), (tam_word *)entry);
    entry->key = 0;
}

static void slide_a_little(struct tam_table *table)
{
    for (size_t step = 0; step < STEPS_PER_UPKEEP && table->slide_from < table->length; step++) {
        if (step % FETCHED_AT_ONCE == 0 && table->slide_from != table->slide_to)
            fetch_chains(table, table->slide_from, NULL);
        slide_next_entry(table);
    }
    if (table->slide_from < table->length)
        return;
    size_t length = table->slide_to;
    table->removed -= table->length - length;
    table->length = length;
    table->settled = tam_min(table->settled, length);
    table->slide_to = table->slide_from = 0;
    trim(table, length);
}

// Without memory for more buckets, the chains grow longer.
static TAM_NOINLINE bool keep_up(struct tam_table *table)
{
    bool has_gaps = table->removed > tam_max(table->length / 2, MIN_BUCKETS / 2);
    if (table->length > SMALL_LENGTH) {
        grow_a_little(table);
        if (has_gaps || table->slide_from)
            slide_a_little(table);
    } else if (has_gaps || tam_table_count(table) >= table->buckets.count) {
        rebuild(table);
    }
    if (!table->buckets.count || table->length > UINT32_MAX - ADDS_PER_UPKEEP)
        return false;
    table->adds_to_upkeep = ADDS_PER_UPKEEP;
    return true;
}

void *tam_table_add(struct tam_table *table, uintptr_t key)
{
    if (!table->adds_to_upkeep && !keep_up(table))
        return NULL;
    table->adds_to_upkeep--;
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
    *link_to(table, target->key, target) = target->next;
    target->key = 0;
    if (target == tam_table_at(table, table->length - 1) &&
        table->length > tam_max(table->settled, table->slide_from))
        table->length--;
    else
        table->removed++;
}

void tam_table_rekey(struct tam_table *table, void *entry, uintptr_t key)
{
    struct tam_entry *target = entry;
    uint32_t *link = link_to(table, target->key, target);
    uint32_t number = *link;
    *link = target->next;
    link = link_to(table, key, target);
    target->key = key;
    target->next = *link;
    *link = number;
}

void tam_table_clear(struct tam_table *table)
{
    if (!table->length)
        return;
    tam_vector_free(&table->storage);
    tam_vector_free(&table->buckets);
    *table = (struct tam_table){.entry_bytes = table->entry_bytes};
}

void tam_table_retain(struct tam_table *table, bool (*keep)(void *entry))
{
    size_t length_before = table->length;
    if (!length_before)
        return;
    if (table->settled > length_before / 4) {
        size_t from = table->settled;
        unlink_entries(table, from);
        compact(table, from, keep);
        link_entries(table, from);
    } else {
        compact(table, table->settled, keep);
        // Sized for a cycle like the last one.
        size_t buckets = table->buckets.count;
        while (buckets > MIN_BUCKETS && buckets / 4 > length_before)
            buckets /= 2;
        rebuild_buckets(table, buckets);
        trim(table, length_before);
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

bool tam_table_is_worth_presettling(const struct tam_table *table, bool (*sure)(void *entry))
{
    size_t settled = 0;
    size_t renewed = 0;
    uint64_t span = table->length - table->settled;
    for (uint32_t i = 0; span && i < SAMPLES; i++) {
        // Steps of the golden ratio fall in with no pattern that the entries may have.
        uint32_t fraction = i * 0x9e3779b9;
        struct tam_entry *entry = tam_table_at(table, table->settled + (fraction * span >> 32));
        if (entry->key)
            ++*(sure(entry) ? &settled : &renewed);
    }
    return renewed <= 3 * settled;
}

void tam_table_presettle(struct tam_table *table, size_t count, bool (*sure)(void *entry))
{
    for (size_t step = 0; step < count; step++) {
        if (table->settled >= table->slide_to)
            table->settled = tam_max(table->settled, table->slide_from);
        if (table->settled == table->length)
            return;
        if (step % FETCHED_AT_ONCE == 0)
            fetch_chains(table, table->settled, sure);
        struct tam_entry *entry = tam_table_at(table, table->settled);
        if (entry->key && !sure(entry) && !tam_table_renew(table, entry))
            return;
        // A renewed entry has left a gap, unless the upkeep has closed it.
        entry = tam_table_at(table, table->settled);
        table->settled += !entry->key || sure(entry);
    }
}
