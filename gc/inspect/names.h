// A runtime's own names for its objects and frames.
#pragma once

#include "gc/os/base.h"

#include <gc/tamis_inspect.h>

// Longer names are cut.
enum { TAM_NAME_BYTES = 200 };

// NULL if the program has set none. Stored with release order.
extern TAM_HIDDEN const struct tamis_namers *tam_namers;

TAM_INLINE struct tamis_namers tam_current_namers(void)
{
    const struct tamis_namers *namers = __atomic_load_n(&tam_namers, __ATOMIC_ACQUIRE);
    return namers ? *namers : (struct tamis_namers){0};
}

// The start of whatever gathers a stack. `add` returns whether there is room for more.
struct tamis_frames {
    bool (*add)(struct tamis_frames *frames, const char *function, const char *file, int line);
};

// A checksum of a name, which goes on from an earlier one.
TAM_INLINE uint64_t tam_digest_name(uint64_t digest, const char *name)
{
    for (; *name; name++)
        digest = tam_digest_word(digest, (unsigned char)*name);
    return tam_digest_word(digest, 256);
}
