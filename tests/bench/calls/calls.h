// The calls to time, each as a loop that a thread runs on its own fixture.
#pragma once

#include <stddef.h>

struct fixture {
    size_t size;  // Of the objects to allocate or ask about.
    char *object; // A live one of that size.
    char *text;   // A string that fills that size.
    void *batch;  // The rest of a batch of objects.
    void *links[2];
    void *roots[8];
};

enum call_sort {
    GARBAGE,   // Leaves an object of the fixture's size for the collector.
    DEBUGGING, // The same, but slows Boehm's collections for good, so it has to come last.
    SIZED,     // Depends on the size, but leaves nothing.
    UNSIZED,
};

struct call {
    const char *name;
    enum call_sort sort;
    void (*repeat)(struct fixture *fixture, size_t count);
};

// Ends with a null name.
extern const struct call calls[];

// Makes the kinds and descriptors that the calls use.
void prepare_calls(void);
