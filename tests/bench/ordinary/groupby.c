// A script's report: split lines into boxed fields, and group the rows in chained hash tables.
#include "../workloads/bench.h"

enum { FILES = 12, LINES = 250000, KEYS = 20000, FIELDS = 7, BUCKETS = 1 << 14 };

struct vector {
    size_t count, capacity;
    void **items;
};

struct group {
    struct group *next;
    char *key;
    struct vector rows;
};

static void push(struct vector *vector, void *item)
{
    if (vector->count == vector->capacity) {
        vector->capacity = 2 * vector->capacity + 2;
        void **items = GC_MALLOC(vector->capacity * sizeof *items);
        if (vector->count)
            memcpy(items, vector->items, vector->count * sizeof *items);
        vector->items = items;
    }
    vector->items[vector->count++] = item;
}

static char *field(uint64_t value)
{
    size_t length = 3 + value % 14;
    char *text = GC_MALLOC_ATOMIC(length + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = 'a' + (value >> i * 2 & 15);
    text[length] = 0;
    return text;
}

int main(void)
{
    GC_INIT();
    uint64_t seed = 23, total = 0;
    for (int file = 0; file < FILES; file++) {
        struct group **table = GC_MALLOC(BUCKETS * sizeof *table);
        for (int line = 0; line < LINES; line++) {
            uint64_t id = next_random(&seed) % KEYS;
            struct vector *row = GC_NEW(struct vector);
            push(row, field(id));
            for (int i = 1; i < FIELDS; i++)
                push(row, field(next_random(&seed)));
            if (((char *)row->items[3])[0] > 'd')
                continue;
            struct group **at = &table[id % BUCKETS];
            while (*at && strcmp((*at)->key, row->items[0]) != 0)
                at = &(*at)->next;
            if (!*at)
                (*at = GC_NEW(struct group))->key = row->items[0];
            push(&(*at)->rows, row);
        }
        for (int bucket = 0; bucket < BUCKETS; bucket++)
            for (struct group *group = table[bucket]; group; group = group->next)
                for (size_t i = 0; i < group->rows.count; i++)
                    total += strlen(((struct vector *)group->rows.items[i])->items[5]);
    }
    return report(total);
}
