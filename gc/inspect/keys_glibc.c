// glibc keeps key values in blocks of 32, each after a sequence number. The thread's descriptor
// has the first block and then the table of all, which therefore starts with a word that points one
// block back.
#include "gc/inspect/path.h"

#include "roots/stacks/linux/peek.h"
#include "roots/threads/linux/libc.h"

enum { KEYS_PER_BLOCK = 32, BLOCKS = 32 };

struct key {
    uintptr_t sequence;
    uintptr_t value;
};

static void find_table(const struct tam_root *root, void *context)
{
    const void **table = context;
    for (const tam_word *word = root->begin; !*table && word < (const tam_word *)root->end; word++)
        if (*word == (uintptr_t)word - KEYS_PER_BLOCK * sizeof(struct key))
            *table = word;
}

long tam_key_holding(pthread_t handle, struct tam_object object)
{
    const void *table = NULL;
    tam_libc_report_keys(&(struct tam_visit){.visitor = find_table, .context = &table}, handle);
    for (long block = 0; table && block < BLOCKS; block++) {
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
