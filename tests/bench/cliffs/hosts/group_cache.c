// Replaces trees at random in a table that holds 64 MiB of them.
#include "../../workloads/tree.h"

enum { KEPT = 2048, TREES = 20000 };

int main(void)
{
    GC_INIT();
    Tree **kept = GC_MALLOC(KEPT * sizeof *kept);
    uint64_t seed = 1, sum = 0;
    for (int i = 0; i < TREES; i++)
        sum += tree_count(kept[next_random(&seed) % KEPT] = tree_new(9));
    return report(sum);
}
