// A marking phase as its leader runs it. Threads are stopped and the collector lock is held.
#pragma once

#include "gc/mark/marker.h"

extern TAM_HIDDEN struct tam_marker tam_leader;

// A full phase starts with nothing marked; a young one with the last collection's survivors.
// `should_stop` may be NULL.
void tam_mark_begin(bool young, int (*should_stop)(void));

// Queues the heap's own roots: uncollectable objects and, in a young phase, the old objects that
// may point to young ones.
void tam_mark_heap_roots(bool young);

// Marks all that is reachable from what has been queued. Returns false if the phase was abandoned.
bool tam_mark_drain(void);

// Queues what an object points to, but not the object.
void tam_mark_referents(struct tam_object object);

void tam_mark_end(void);

// Whether the address is in a marked object, or else outside the heap, where nothing dies.
// Between collections: whether it survived the last one.
TAM_INLINE bool tam_survives(const void *address)
{
    if (!tam_space_contains(address))
        return true;
    unsigned state = tam_state_load(address);
    if (tam_unlikely(!tam_state_is_object(state)))
        state = tam_object_at(address).state;
    return state & tam_space.colour;
}

// Marks an object without scanning it, or unmarks it.
TAM_INLINE void tam_mark_set(struct tam_object object, bool marked)
{
    if (!tam_state_is_pinned(object.state))
        tam_state_store(object.begin,
                        tam_state_shape(object.state) | (marked ? tam_space.colour : 0));
}
