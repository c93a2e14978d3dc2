// Ephemerons: pairs that keep their value alive only while their key is alive by other means.
// Needs the collector lock.
#pragma once

#include "gc/heap/block.h"

// A pointer-free object, so that only this module follows its fields.
struct tamis_ephemeron {
    void *key;
    void *value;
};

// False if memory is exhausted.
bool tam_ephemerons_add(struct tamis_ephemeron *ephemeron);

void tam_ephemerons_visit(void (*visit)(const struct tamis_ephemeron *, void *), void *context);

// The marking that this starts ends with the next drain.
void tam_ephemerons_watch(void);
void tam_ephemerons_clear_dead(void);
void tam_ephemerons_drop_unused(void);
void tam_ephemerons_forget(struct tam_object object);
