// Marking as its leader runs it, with the collector lock held.
#pragma once

#include "gc/mark/work.h"

// A pause's marking lies between these two. Whatever work is left at the end waits, closed.
void tam_mark_enter_pause(void);
void tam_mark_leave_pause(void);

// Drains fail once the deadline passes or `should_stop`, which may be NULL, returns nonzero.
void tam_mark_set_deadline(uint64_t deadline_ns, int (*should_stop)(void));
bool tam_mark_was_told_to_stop(void);

// In a pause: unmarks everything.
void tam_mark_begin_full(void);
// Then: sets the cards of the objects that are roots themselves.
void tam_mark_heap_roots(void);

// Queues a pass over the cards.
void tam_mark_push_cards(void);

// In a pause: marks all that is reachable from what has been queued. False if it was cut short.
bool tam_mark_drain(void);

// In a pause: queues what an object points to, but not the object.
void tam_mark_referents(struct tam_object object);

// For a pointer that the collector itself holds.
TAM_INLINE void tam_mark_pointer(const void *pointer)
{
    tam_mark_word(tam_leader, (uintptr_t)pointer, NULL, TAM_REACH_ANYWHERE);
}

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
    if (!tam_state_is_uncollectable(object.state))
        tam_state_store(object.begin,
                        tam_state_shape(object.state) | (marked ? tam_space.colour : 0));
}
