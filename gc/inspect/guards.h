// Debugging objects: a header with the place of allocation, and guards around the contents.
//
//     | header, ending in a seal | contents | at least one filler byte | seal |
//
// A seal depends on the object's address, and either one tells a debugging object from a plain one.
// The seals are broken when the object goes, as its cell may be reused without being cleared. All
// of this needs the collector lock, so that no collection sees a header half written.
#pragma once

#include "gc/heap/object.h"

struct tam_guard_header {
    const char *file;
    size_t bytes;
    int line;
    uint32_t checksum;
    uintptr_t seal;
};

enum {
    TAM_GUARD_HEADER = sizeof(struct tam_guard_header),
    TAM_GUARD_OVERHEAD = TAM_GUARD_HEADER + 1 + sizeof(uintptr_t),
};

extern TAM_HIDDEN bool tam_guards_in_use;

void tam_guards_write(void *begin, size_t bytes, const char *file, int line);
void tam_guards_erase(struct tam_object object);

bool tam_guards_present(struct tam_object object);
// For an object that has guards.
bool tam_guards_intact(struct tam_object object);
// If the guards are damaged, says so and renews them, so that each overwrite is reported once.
void tam_guards_check(struct tam_object object);

// Prints one line on any object: the event, its address, and all that is known of it.
void tam_guards_describe(const char *event, struct tam_object object);
