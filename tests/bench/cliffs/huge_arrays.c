// Passes over a table of rows, each of which makes a new array of all of them.
#include "../workloads/bench.h"

enum { ROWS = 1000000, PLACES = 8000000, PASSES = 30 };

int main(void)
{
    GC_INIT();
    uint64_t **order = GC_MALLOC(PLACES * sizeof *order);
    for (size_t i = 0; i < PLACES; i++) {
        order[i] = i < ROWS ? GC_MALLOC(24) : order[i - ROWS];
        *order[i] += i;
    }
    uint64_t sum = 0;
    for (size_t pass = 0; pass < PASSES; pass++) {
        uint64_t **next = GC_MALLOC(PLACES * sizeof *next);
        for (size_t i = 0; i < PLACES; i++)
            next[i] = order[(PLACES - i + pass) % PLACES];
        order = next;
        sum += *order[pass];
    }
    return report(sum);
}
