/* A program that frees by hand, with collectable and uncollectable blocks. */
#include "bench.h"

enum { SLOTS = 20000 };

int main(void)
{
    GC_INIT();
    uint64_t **slots = GC_MALLOC(SLOTS * sizeof *slots);
    uint64_t seed = 6, sum = 0;
    for (int i = 0; i < 15000000; i++) {
        uint64_t r = next_random(&seed);
        uint64_t **slot = &slots[r % SLOTS];
        if (*slot)
            sum += **slot, GC_FREE(*slot);
        size_t bytes = 8 + (r >> 32) % 248;
        *slot = i % 4 ? GC_MALLOC(bytes) : GC_MALLOC_UNCOLLECTABLE(bytes);
        **slot = i;
    }
    return report(sum);
}
