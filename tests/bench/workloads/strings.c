/* Pointer-free strings of mixed sizes, grown by GC_realloc, some kept for a while. */
#include "bench.h"

enum { KEPT = 100000 };

int main(void)
{
    GC_INIT();
    char **kept = GC_MALLOC(KEPT * sizeof *kept);
    uint64_t seed = 1, sum = 0;
    for (int i = 0; i < 4000000; i++) {
        size_t length = 4 + next_random(&seed) % 60;
        char *text = GC_MALLOC_ATOMIC(length + 1);
        memset(text, 'a' + i % 26, length);
        while (next_random(&seed) % 3 == 0 && length < 4000) {
            text = GC_REALLOC(text, 2 * length + 1);
            memcpy(text + length, text, length);
            length *= 2;
        }
        text[length] = 0;
        char *copy = GC_STRDUP(text);
        if (i % 8 == 0)
            kept[next_random(&seed) % KEPT] = copy;
        sum += copy[length - 1];
    }
    for (int i = 0; i < KEPT; i++)
        sum += kept[i] ? strlen(kept[i]) : 0;
    return report(sum);
}
