// Two threads fill many new tables, looking at each slot before they write to it.
#include "../workloads/bench.h"

enum { TABLES = 400, SLOTS = 250000, ENTRIES = 4000 };

static void *fill_tables(void *self)
{
    uint64_t seed = (uintptr_t)self;
    uintptr_t taken = 0;
    uint32_t **tables = GC_MALLOC(TABLES * sizeof *tables);
    for (int i = 0; i < TABLES; i++) {
        tables[i] = GC_MALLOC(SLOTS * sizeof **tables);
        for (uint32_t entry = 1; entry <= ENTRIES; entry++) {
            uint32_t *slot = &tables[i][next_random(&seed) % SLOTS];
            if (*slot)
                taken++;
            else
                *slot = entry;
        }
    }
    GC_reachable_here(tables);
    return (void *)taken;
}

int main(void)
{
    GC_INIT();
    pthread_t other;
    pthread_create(&other, NULL, fill_tables, (void *)1);
    uintptr_t mine = (uintptr_t)fill_tables((void *)2);
    void *others;
    pthread_join(other, &others);
    return report(mine + (uintptr_t)others);
}
