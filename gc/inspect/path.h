// The way from a root to an object, in a form that outlasts the stop in which it was found.
#pragma once

#include "emutls/emutls.h"
#include "gc/inspect/output.h"
#include "gc/inspect/symbols.h"
#include "gc/inspect/walk.h"

struct tam_hop {
    struct tam_step step;
    size_t bytes;
    // Digests of the words for the object, and for the way that leads to it.
    uint32_t name;
    uint32_t way;
};

// Where a path starts.
struct tam_holder {
    unsigned sort;
    int thread_id;
    const void *slot;
    long key;            // Or -1.
    const void *control; // Of an emulated variable, or NULL.
    size_t offset;       // In that variable, or in the range or TLS block.
    bool has_module;
    char module[TAM_MODULE_PATH_BYTES];
};

struct tam_path {
    struct tam_holder holder;
    TAM_VECTOR(struct tam_hop) hops; // From the root on. Empty if there is no path.
    struct tam_buffer lines;         // The hops in words, each line ended by a zero byte.
};

// The values of emulated TLS in address order, which are listed when one is first looked for. All
// zeros to start with, and good for one stop. The caller frees the vector.
struct tam_emulated_values {
    bool is_listed;
    TAM_VECTOR(struct tam_emutls_value) values;
};

// These three need the threads stopped.

// For a step from a root.
void tam_holder_take(struct tam_holder *holder, const struct tam_walk *walk,
                     const struct tam_step *first, struct tam_emulated_values *emulated);
// Fills a zeroed path with the way to a step. False if memory is exhausted.
bool tam_path_take(struct tam_path *path, const struct tam_walk *walk, const struct tam_step *last);
// Puts the hops into the runtime's words, and folds those that repeat. A part of tam_path_take.
void tam_path_fold(struct tam_path *path);

void tam_path_free(struct tam_path *path);

struct tam_holder_style {
    bool is_whole;  // All of the variable, stack or module is meant, and not one word.
    size_t threads; // If more than one, it is meant in so many threads.
    void (*spell)(char *symbol, size_t capacity); // May be NULL.
};

// Both take the loader's lock. The second prints to standard error.
void tam_holder_describe(struct tam_buffer *text, const struct tam_holder *holder,
                         struct tam_holder_style style);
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
