// A program may write to every other page of a large heap, before and after collections. Wine takes
// one of Linux's mappings for each such page that is watched, and hangs when there are no more.
#include "tests/support/batch.h"

enum {
    BYTES = 384 << 20,
    STRIDE = 2 * 4096 / sizeof(slot),
    STORES = BYTES / sizeof(slot) / STRIDE
};

int main(void)
{
    GC_enable_incremental();
    // So that the heap grows after tracking has begun.
    for (int i = 0; i < 100; i++)
        churn();
    slot *table = GC_malloc(BYTES);
    CHECK(table, "no memory");
    for (int round = 0; round < 2; round++) {
        struct batch *b = batch_new("every other page of a large object", STORES);
        for (size_t i = 0; i < STORES; i++)
            table[i * STRIDE] = batch_object(b, i);
        while (GC_collect_a_little())
            continue;
        collect();
        for (size_t i = 0; i < STORES; i++) {
            check_object(b, i, table[i * STRIDE]);
            table[i * STRIDE] = NULL;
        }
        check_reclaimed(b);
    }
}
