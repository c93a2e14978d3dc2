// glibc keeps key values in blocks of 32, each after a sequence number. The first range that is
// reported has the first block, and then the table of all.
#include "gc/inspect/path.h"

#include "roots/libc.h"
#include "roots/peek.h"

enum { KEYS_PER_BLOCK = 32, BLOCKS = 32 };

struct key {
    uintptr_t sequence;
    uintptr_t value;
};

static void find_table(const struct tam_root *root, void *context)
{
    const void **table = context;
    if (!*table)
        *table = (const struct key *)root->begin + KEYS_PER_BLOCK;
}

long tam_key_holding(pthread_t handle, struct tam_object object)
{
    const void *table = NULL;
    tam_libc_report_keys(&(struct tam_visit){.visitor = find_table, .context = &table}, handle);
    for (long block = 0; block < BLOCKS; block++) {
        const void *stored = ((const void *const *)table)[block];
        struct key keys[KEYS_PER_BLOCK];
        if (!stored || !tam_peek(keys, stored, sizeof keys))
            continue;
        for (long i = 0; i < KEYS_PER_BLOCK; i++)
            if (keys[i].value - (uintptr_t)object.begin < object.bytes)
                return block * KEYS_PER_BLOCK + i;
    }
    return -1;
}
