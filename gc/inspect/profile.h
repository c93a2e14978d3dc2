// TAMIS_PROFILE: sampled allocations, summed by call stack. Needs the collector lock, except where
// noted.
#pragma once

#include "gc/heap/object.h"
#include "gc/os/table.h"

enum tam_measure {
    TAM_ALLOCATED,
    TAM_LIVE, // At the last full collection.
    TAM_PEAK, // At the full collection that found the most.
    TAM_MEASURES
};

// A call stack that allocates. The key is its hash, and the tag its depth.
struct tam_site {
    struct tam_entry entry;
    size_t first_frame;
    struct tam_estimate {
        double objects;
        double bytes;
    } estimates[TAM_MEASURES];
};

struct tam_profile {
    struct tam_table sites;
    TAM_VECTOR(uintptr_t) frames; // Addresses inside calls, from the innermost out.
    size_t own_bytes; // Of the shared library, whose frames are left out. 0 in a static link.
};

void tam_profile_init(void);

// Records the caller's stack for an object, and counts it as `weight` bytes. Takes the collector
// lock.
void tam_profile_add(struct tam_object object, size_t weight);

// The object, whose page has samples, is being freed by hand.
void tam_profile_forget(struct tam_object object);
// Between marking and sweeping.
void tam_profile_drop_dead(bool young);

// No lock may be held for these. The first returns 0 or an error number.
int tam_profile_write(const char *path);
void tam_profile_finish(void);
