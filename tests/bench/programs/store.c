// A log-structured key-value store. Writes go to a skip list, which is flushed to a sorted run when
// full; runs of equal rank are merged, and overwritten records die then.
#include "runtime.h"

enum { OPERATIONS = 2000000, KEYS = 600000, FLUSH_AT = 20000, LEVELS = 8, RANKS = 16 };

struct record {
    uint32_t key;
    char *name, *value;
};

struct tower {
    struct record *record;
    struct tower *next[];
};

static uint64_t seed = 106;
static struct tower *recent;
static struct vector runs[RANKS]; // The lower the rank, the newer.

static struct tower *tower_new(struct record *record, int height)
{
    struct tower *tower = GC_MALLOC(sizeof *tower + height * sizeof *tower->next);
    tower->record = record;
    return tower;
}

static void put(struct record *record)
{
    int height = 1 + __builtin_ctzll(next_random(&seed) | 1 << 2 * (LEVELS - 1)) / 2;
    struct tower *tower = tower_new(record, height), *at = recent;
    for (int level = LEVELS - 1; level >= 0; level--) {
        while (at->next[level] && at->next[level]->record->key < record->key)
            at = at->next[level];
        if (level < height) {
            tower->next[level] = at->next[level];
            at->next[level] = tower;
        }
    }
}

static uint32_t key_at(const struct vector *run, size_t index)
{
    return index < run->count ? ((struct record *)run->items[index])->key : UINT32_MAX;
}

static struct vector merge(const struct vector *newer, const struct vector *older)
{
    struct vector merged = {0};
    for (size_t i = 0, j = 0; i < newer->count || j < older->count;) {
        uint32_t new_key = key_at(newer, i), old_key = key_at(older, j);
        push(&merged, new_key <= old_key ? newer->items[i++] : older->items[j]);
        j += old_key <= new_key;
    }
    return merged;
}

static void flush(void)
{
    struct vector run = {0};
    for (struct tower *at = recent->next[0]; at; at = at->next[0])
        if (run.count == 0 || key_at(&run, run.count - 1) != at->record->key)
            push(&run, at->record);
    int rank = 0;
    for (; runs[rank].count; rank++) {
        run = merge(&run, &runs[rank]);
        runs[rank] = (struct vector){0};
    }
    runs[rank] = run;
    recent = tower_new(NULL, LEVELS);
}

// The newest flushed record of this key, as a reply.
static const char *get(uint32_t key)
{
    for (const struct vector *run = runs; run < runs + RANKS; run++)
        for (size_t low = 0, high = run->count; low < high;) {
            size_t middle = (low + high) / 2;
            const struct record *record = run->items[middle];
            if (record->key == key)
                return concatenate(concatenate(record->name, ": "), record->value);
            if (record->key < key)
                low = middle + 1;
            else
                high = middle;
        }
    return "";
}

int main(void)
{
    GC_INIT();
    recent = tower_new(NULL, LEVELS);
    uint64_t sum = 0;
    for (int i = 1; i <= OPERATIONS; i++) {
        uint32_t key = skewed(&seed, KEYS);
        char *value = text_for(next_random(&seed), 10 + skewed(&seed, 1000));
        put(NEW(record, key, text_for(key, 8 + key % 16), value));
        if (i % 8 == 0)
            sum += strlen(get(skewed(&seed, KEYS)));
        if (i % FLUSH_AT == 0)
            flush();
    }
    return report(sum);
}
