// Every way in which a program can keep an object alive.
#pragma once

#include <gc.h>

#include <stddef.h>

// The sources of roots that the collector itself keeps, numbered apart from enum tam_root_sort.
enum { FROM_HEAP = 100, FROM_FINALIZERS, FROM_TOGGLES, FROM_EPHEMERONS, FROM_CALLBACK, FROM_OWNED };

struct holder {
    const char *name;
    // Leaves the only pointer to the object in one place, for good. Collection is disabled.
    void (*hold)(GC_hidden_pointer object);
    int source;
    const char *explanation; // A pattern for fnmatch, of what tamis_why_alive should print.
};

extern const struct holder holders[];
extern const size_t holder_count;

// Makes an object that points to another, gives it to the holder, and returns it.
GC_hidden_pointer give_object_to(const struct holder *holder);
