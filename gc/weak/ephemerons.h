// Ephemerons: pairs that keep their value alive only while their key is alive by other means.
// Needs the collector lock.
#pragma once

#include "gc/heap/object.h"
#include "gc/os/table.h"

// A pointer-free object, so that only this module follows its fields.
struct tamis_ephemeron {
    void *key;
    void *value;
};

extern TAM_HIDDEN struct tam_table tam_ephemerons;

// False if memory is exhausted.
bool tam_ephemerons_add(struct tamis_ephemeron *ephemeron);

void tam_ephemerons_visit(void (*visit)(const struct tamis_ephemeron *, void *), void *context);

void tam_ephemerons_set_value(struct tamis_ephemeron *ephemeron, const void *value);

// For the verifier: whether this is an ephemeron's value, and the same as when it was marked.
bool tam_ephemeron_is_unchanged_at(const void *slot);

// For tam_table_presettle.
bool tam_ephemerons_presettle(void *entry);
// The marking that this starts ends with the next drain.
void tam_ephemerons_await(void);
void tam_ephemerons_clear_dead(void);
void tam_ephemerons_drop_unused(void);
void tam_ephemerons_forget(const void *object);
