/* Full collections of a large random graph: marking bound by cache misses. */
#include "bench.h"

enum { NODES = 3000000, EDGES = 4 };

typedef struct Node {
    struct Node *edges[EDGES];
    uint64_t value;
} Node;

static __attribute__((noinline)) Node *graph_new(void)
{
    Node **all = GC_MALLOC(NODES * sizeof *all);
    uint64_t seed = 3;
    for (int i = 0; i < NODES; i++)
        all[i] = GC_MALLOC(sizeof(Node)), all[i]->value = i;
    for (int i = 0; i < NODES; i++)
        for (int e = 0; e < EDGES; e++)
            all[i]->edges[e] = all[next_random(&seed) % NODES];
    Node *start = all[0];
    GC_FREE(all);
    return start;
}

int main(void)
{
    GC_INIT();
    Node *node = graph_new();
    uint64_t seed = 4, sum = 0;
    for (int round = 0; round < 8; round++) {
        GC_gcollect();
        for (int i = 0; i < 10000; i++)
            node = node->edges[next_random(&seed) % EDGES], sum += node->value;
    }
    return report(sum);
}
