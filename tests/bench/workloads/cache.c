/* A server: a large table of entries, replaced at random, and garbage per request.
   Also prints the longest request, as the program itself sees it, to stderr. */
#include "stall.h"
#include "tree.h"

enum { SLOTS = 1 << 20, REQUESTS = 3000000 };

typedef struct {
    uint64_t key;
    char *body;
    Tree *index;
} Entry;

static Entry *entry_new(uint64_t key)
{
    Entry *entry = GC_MALLOC(sizeof *entry);
    entry->key = key;
    entry->body = GC_MALLOC_ATOMIC(24 + key % 100);
    entry->body[0] = (char)(key & 63);
    entry->index = tree_new(1);
    return entry;
}

int main(void)
{
    GC_INIT();
    Entry **table = GC_MALLOC(SLOTS * sizeof *table);
    uint64_t seed = 2, sum = 0;
    for (int i = 0; i < SLOTS; i++)
        table[i] = entry_new(next_random(&seed));
    Stalls stalls = stalls_begin();
    for (int i = 0; i < REQUESTS; i++) {
        uint64_t key = next_random(&seed);
        sum += tree_count(tree_new(3)) + table[key % SLOTS]->body[0];
        if (i % 4 == 0)
            table[key % SLOTS] = entry_new(key);
        if (i % 16 == 0)
            stalls_tick(&stalls);
    }
    return report_stalls(stalls, sum);
}
