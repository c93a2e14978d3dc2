// A table of texts of 100 to 1,000 bytes, replaced at random among four times as many that are not
// kept. Most holes are then too small for most requests.
#include "../workloads/bench.h"

enum { KEPT = 200000, TEXTS = 8000000, LEAST_BYTES = 100, MOST_BYTES = 1000 };

int main(void)
{
    GC_INIT();
    char **kept = GC_MALLOC(KEPT * sizeof *kept);
    uint64_t seed = 1, sum = 0;
    for (int i = 0; i < TEXTS; i++) {
        size_t bytes = LEAST_BYTES + next_random(&seed) % (MOST_BYTES - LEAST_BYTES);
        char *text = GC_MALLOC_ATOMIC(bytes);
        memset(text, 'a' + i % 26, bytes - 1);
        text[bytes - 1] = 0;
        if (i % 5 == 0)
            kept[next_random(&seed) % KEPT] = text;
    }
    for (int i = 0; i < KEPT; i++)
        sum += kept[i] ? strlen(kept[i]) : 0;
    return report(sum);
}
