// The way from a root to an object, in a form that outlasts the stop in which it was found.
#pragma once

#include "gc/inspect/symbols.h"
#include "gc/inspect/walk.h"

#include <pthread.h>

struct tam_hop {
    struct tam_step step;
    size_t bytes;
};

struct tam_path {
    TAM_VECTOR(struct tam_hop) hops; // From the root on. Empty if there is no path.
    unsigned sort;
    int thread_id;
    long key;            // Or -1.
    const void *control; // Of an emulated variable, or NULL.
    size_t offset;       // In that variable, or in the range or TLS block.
    bool has_module;
    char module[TAM_MODULE_PATH_BYTES];
};

// Fills a zeroed path with the way to the walk's last step. False if memory is exhausted.
bool tam_path_take(struct tam_path *path, const struct tam_walk *walk);

// Prints the path to standard error. Takes the loader's lock.
void tam_path_print(const struct tam_path *path);

struct tam_path_query {
    const void *address;
    const char *frames_end; // The asking thread's stack below here is the query's own.
    int thread_id;

    char *object; // NULL if the address is in none.
    bool answered;
    struct tam_path path;
};

// Finds a shortest path, leaving out pointers straight from the asking thread's stack and
// registers, as one of those is the question itself. Threads are stopped.
void tam_path_find(void *query);
