// musl keeps key values in one array, which is reported as a range of its own.
#include "gc/inspect/path.h"

#include "roots/threads/linux/libc.h"

#include <limits.h>

struct search {
    struct tam_object object;
    long key;
};

static void search_values(const struct tam_root *root, void *context)
{
    struct search *search = context;
    const tam_word *values = root->begin;
    if (values + PTHREAD_KEYS_MAX != root->end)
        return;
    for (long key = PTHREAD_KEYS_MAX - 1; key >= 0; key--)
        if (values[key] - (uintptr_t)search->object.begin < search->object.bytes)
            search->key = key;
}

long tam_key_holding(pthread_t handle, struct tam_object object)
{
    struct search search = {object, -1};
    tam_libc_report_keys(&(struct tam_visit){.visitor = search_values, .context = &search}, handle);
    return search.key;
}
