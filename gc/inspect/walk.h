// A plain, breadth-first walk over all that is reachable, which remembers how it got to each
// object.
//
// It has its own visited set and queue, and neither reads nor writes marks. So it can check the
// marker, and can run outside a collection. Threads are stopped, and tam_client_roots is open.
#pragma once

#include "gc/mark/marker.h"
#include "gc/os/table.h"
#include "roots/roots.h"

// What holds an object, other than the sorts of enum tam_root_sort.
enum {
    TAM_HOLD_CLIENT = TAM_ROOT_SORTS, // The program's roots callback, or GC_set_mark_bit.
    TAM_HOLD_UNCOLLECTABLE,
    TAM_HOLD_DISCLAIM, // An object whose kind keeps its referents.
    TAM_HOLD_FINALIZER_DATA,
    TAM_HOLD_FINALIZER_QUEUE,
    TAM_HOLD_TOGGLE,
};

TAM_INLINE bool tam_root_is_frames(unsigned sort)
{
    return sort == TAM_ROOT_STACK || sort == TAM_ROOT_REGISTERS || sort == TAM_ROOT_COROUTINE;
}

struct tam_origin {
    unsigned sort;
    int thread_id;
    const char *module;
    const char *base; // Where the range, or the TLS block that it is part of, begins.
};

enum tam_edge {
    TAM_EDGE_ROOT,
    TAM_EDGE_FIELD,
    TAM_EDGE_EPHEMERON_VALUE, // From the ephemeron, as its key was reached before.
    TAM_EDGE_EPHEMERON_KEY,   // From the key, as its ephemeron was reached before.
    TAM_EDGE_OWNED_STACK,
};

struct tam_step {
    char *object;
    const void *slot; // Where the pointer was found, or NULL.
    size_t from : 56; // Indexes the origins for TAM_EDGE_ROOT, and otherwise the steps.
    enum tam_edge edge : 7;
    bool unscanned : 1;
};

enum tam_verdict { TAM_FOLLOW, TAM_IGNORE, TAM_FINISH };

struct tam_walk {
    // Asked about each pointer to an object that has not been reached. Unless the answer is
    // TAM_IGNORE, the step is appended.
    enum tam_verdict (*judge)(const struct tam_walk *walk, const struct tam_step *step);
    const void *context;
    // Leaves to stacks and registers only what no other root leads to, however far.
    bool defers_frames;

    bool finished; // The judge said so, of the last step.
    bool failed;   // Memory ran out, or a root could not be read.
    TAM_VECTOR(struct tam_step) steps;
    TAM_VECTOR(struct tam_origin) origins;

    // The rest is the walk's own.
    uint64_t *visited;
    size_t scanned_steps;
    size_t replayed_kept;
    struct tam_table waits;
    struct tam_step source; // Of the words being read. Has no object.
    enum tam_reach reach;
    const char *last_root_end;
    bool at_frames;
    bool knows_owners;
};

// Walks from every root. Only the first three fields are set beforehand.
void tam_walk_run(struct tam_walk *walk);
// Goes on from the objects that await finalization, once a collection has settled those.
void tam_walk_finalizable(struct tam_walk *walk);
void tam_walk_end(struct tam_walk *walk);
