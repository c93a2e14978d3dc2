// Weak tables, and the symbol table, which is one whose keys are found by name.
#include "lisp.h"

#include <tamis.h>

#include <string.h>

struct entry {
    struct entry *next;
    size_t hash;
    struct tamis_ephemeron *pair; // Its key and value become NULL when the key dies.
};

static struct table symbols = {.type = TABLE, .lock = PTHREAD_MUTEX_INITIALIZER};

struct table *new_table(void)
{
    struct table *table = new_object(TABLE, sizeof *table);
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

static void link_entry(struct table *table, struct entry *entry)
{
    struct entry **bucket = &table->buckets[entry->hash % table->bucket_count];
    store(&entry->next, *bucket);
    store(bucket, entry);
    table->entry_count++;
}

// Drops the entries of dead keys, and makes room for as many again as remain.
static void rehash(struct table *table)
{
    struct entry *living = NULL;
    size_t count = 0;
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = NULL;
            if (tamis_ephemeron_key(entry->pair)) {
                store(&entry->next, living);
                living = entry;
                count++;
            }
        }
    }
    table->bucket_count = 2 * count + 7;
    store(&table->buckets, must(GC_MALLOC(table->bucket_count * sizeof *table->buckets)));
    table->entry_count = 0;
    for (struct entry *next; living; living = next) {
        next = living->next;
        link_entry(table, living);
    }
}

static void insert(struct table *table, size_t hash, value key, value item)
{
    if (table->entry_count == table->bucket_count)
        rehash(table);
    struct entry *entry = must(GC_NEW(struct entry));
    entry->hash = hash;
    store(&entry->pair, must(tamis_ephemeron_new(key, item)));
    link_entry(table, entry);
}

static struct entry *chain_for(struct table *table, size_t hash)
{
    return table->buckets ? table->buckets[hash % table->bucket_count] : NULL;
}

// Objects never move, so an address will do. It is divided so that it is no longer a pointer.
static size_t hash_of(value key)
{
    return (uintptr_t)key / 16;
}

static struct tamis_ephemeron *find(struct table *table, value key)
{
    for (struct entry *entry = chain_for(table, hash_of(key)); key && entry; entry = entry->next)
        if (tamis_ephemeron_key(entry->pair) == key)
            return entry->pair;
    return NULL;
}

value table_get(struct table *table, value key, value fallback)
{
    pthread_mutex_lock(&table->lock);
    struct tamis_ephemeron *pair = find(table, key);
    value item = pair ? tamis_ephemeron_value(pair) : fallback;
    pthread_mutex_unlock(&table->lock);
    GC_reachable_here(key); // Or the entry could die between being found and being read.
    return item;
}

void table_set(struct table *table, value key, value item)
{
    if (type_of(key) == INTEGER || type_of(key) == EMPTY)
        fail("%s cannot be a weak key", excerpt(key));
    pthread_mutex_lock(&table->lock);
    struct tamis_ephemeron *pair = find(table, key);
    if (pair)
        tamis_ephemeron_set_value(pair, item);
    else
        insert(table, hash_of(key), key, item);
    pthread_mutex_unlock(&table->lock);
}

size_t table_count(struct table *table)
{
    pthread_mutex_lock(&table->lock);
    rehash(table);
    size_t count = table->entry_count;
    pthread_mutex_unlock(&table->lock);
    return count;
}

struct symbol *intern(const char *name)
{
    size_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3;

    pthread_mutex_lock(&symbols.lock);
    struct symbol *symbol = NULL;
    for (struct entry *entry = chain_for(&symbols, hash); entry && !symbol; entry = entry->next) {
        struct symbol *candidate = tamis_ephemeron_key(entry->pair);
        if (candidate && strcmp(candidate->name, name) == 0)
            symbol = candidate;
    }
    if (!symbol) {
        size_t bytes = strlen(name) + 1;
        symbol = new_object(SYMBOL, sizeof *symbol + bytes);
        memcpy(symbol->name, name, bytes);
        insert(&symbols, hash, symbol, NULL);
    }
    pthread_mutex_unlock(&symbols.lock);
    return symbol;
}

size_t symbol_count(void)
{
    return table_count(&symbols);
}
