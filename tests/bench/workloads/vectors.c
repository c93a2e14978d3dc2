/* Large objects: vectors that double up to megabytes, and big pointer-free buffers. */
#include "bench.h"

enum { KEPT = 32 };

int main(void)
{
    GC_INIT();
    void **kept = GC_MALLOC(2 * KEPT * sizeof *kept);
    uint64_t seed = 5, sum = 0;
    for (int round = 0; round < 6000; round++) {
        size_t length = 256u << next_random(&seed) % 11, capacity = 16;
        uint64_t *shared = GC_MALLOC_ATOMIC(sizeof *shared);
        uint64_t **vector = GC_MALLOC(capacity * sizeof *vector);
        *shared = round;
        for (size_t i = 0; i < length; i++) {
            if (i == capacity)
                vector = GC_REALLOC(vector, (capacity *= 2) * sizeof *vector);
            vector[i] = shared;
        }
        size_t bytes = 4096 + next_random(&seed) % 500000;
        unsigned char *buffer = memset(GC_MALLOC_ATOMIC(bytes), round, bytes);
        sum += *vector[length / 2] + buffer[bytes / 2];
        kept[round % KEPT] = vector;
        kept[KEPT + round % KEPT] = buffer;
    }
    return report(sum);
}
