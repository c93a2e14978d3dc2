// A cache of pointer-free buffers of 4 and 8 KiB, replaced at random among nine times as many that
// are not kept. There is little to mark, and much to sweep.
#include "../workloads/bench.h"

enum { KEPT = 20000, BUFFERS = 2000000 };

int main(void)
{
    GC_INIT();
    uint64_t **kept = GC_MALLOC(KEPT * sizeof *kept);
    uint64_t seed = 1, sum = 0;
    for (int i = 0; i < BUFFERS; i++) {
        uint64_t *buffer = GC_MALLOC_ATOMIC(4096 << next_random(&seed) % 2);
        *buffer = i;
        if (i % 10)
            continue;
        uint64_t **place = &kept[next_random(&seed) % KEPT];
        sum += *place ? **place : 0;
        *place = buffer;
    }
    return report(sum);
}
