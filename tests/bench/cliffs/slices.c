// A million tokens that point into the texts that they were cut from, which nothing else holds.
#include "../workloads/bench.h"

enum { KEPT = 1000000, TEXTS = 250000, TOKEN_BYTES = 50 };

struct token {
    const char *begin;
    size_t bytes;
};

int main(void)
{
    GC_INIT();
    struct token **kept = GC_MALLOC(KEPT * sizeof *kept);
    uint64_t seed = 1, sum = 0, count = 0;
    for (int i = 0; i < TEXTS; i++) {
        size_t bytes = 500 + next_random(&seed) % 8000;
        const char *text = memset(GC_MALLOC_ATOMIC(bytes), 'a' + i % 26, bytes);
        for (size_t at = 1; at + TOKEN_BYTES < bytes; at += TOKEN_BYTES) {
            struct token *token = GC_NEW(struct token);
            *token = (struct token){text + at, TOKEN_BYTES};
            if (i % 4 == 0)
                kept[count++ % KEPT] = token;
        }
        GC_reachable_here(text); // Or GCC keeps only an address 50 bytes before it.
    }
    for (int i = 0; i < KEPT; i++)
        sum += *kept[i]->begin;
    return report(sum);
}
