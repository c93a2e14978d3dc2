// Work that waits for an object to be marked: an ephemeron's value, an owned coroutine stack.
//
// The object's shape becomes TAM_SHAPE_WATCHED, so whoever marks it hands it to the leader at no
// cost to other objects. Each wait is resolved once, and chains of any length take linear time.
// Only the leader calls these, between drains.
#pragma once

#include "gc/mark/marker.h"

typedef void tam_watch_action(const void *first, const void *second);

// Runs the action once the object that contains `address` is marked: at once if it is already, or
// if the address is outside the heap.
void tam_watch(const void *address, tam_watch_action *action, const void *first,
               const void *second);

// Gives a marked, watched object its own shape back, and runs its actions.
void tam_watch_fire(const void *object);

// An object's shape, even while it is watched.
unsigned tam_watch_true_shape(struct tam_object object);

// Forgets the waits that were never resolved.
void tam_watch_end(void);
