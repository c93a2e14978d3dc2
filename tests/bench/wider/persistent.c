// An immutable map, as in Clojure: each update copies a path of wide nodes, and some old versions
// are kept for undo.
#include "../workloads/bench.h"

enum { BITS = 4, WIDTH = 1 << BITS, LEVELS = 5, UPDATES = 2000000, VERSIONS = 64 };

static void *with(void *const *node, int level, uint64_t key, void *value)
{
    if (level == LEVELS)
        return value;
    void **copy = GC_MALLOC(WIDTH * sizeof *copy);
    if (node)
        memcpy(copy, node, WIDTH * sizeof *copy);
    copy[key % WIDTH] = with(copy[key % WIDTH], level + 1, key >> BITS, value);
    return copy;
}

static uint64_t get(void *node, uint64_t key)
{
    for (int level = 0; node && level < LEVELS; level++, key >>= BITS)
        node = ((void **)node)[key % WIDTH];
    return node ? *(uint64_t *)node : 0;
}

int main(void)
{
    GC_INIT();
    static void *versions[VERSIONS];
    void *map = NULL;
    uint64_t seed = 3, sum = 0;
    for (uint64_t i = 0; i < UPDATES; i++) {
        uint64_t *value = GC_NEW_ATOMIC(uint64_t);
        *value = i;
        map = with(map, 0, next_random(&seed), value);
        if (i % 1000 == 0)
            versions[i / 1000 % VERSIONS] = map;
        if (i % 8 == 0)
            sum += get(versions[i / 8 % VERSIONS], next_random(&seed));
    }
    return report(sum);
}
