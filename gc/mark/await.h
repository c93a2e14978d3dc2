// Work that waits for an object to be marked: an ephemeron's value, an owned coroutine stack.
//
// The object's sort becomes TAM_SORT_AWAITED, so whoever marks it hands it to the leader at no cost
// to other objects. Each wait is resolved once, and chains of any length take linear time. Only the
// leader calls these, in a pause and between drains.
#pragma once

#include "gc/mark/marker.h"

typedef void tam_await_action(const void *first, const void *second);

// Runs the action once the object that contains `address` is marked: at once if it is already, or
// if the address is outside the heap.
void tam_await(const void *address, tam_await_action *action, const void *first,
               const void *second);

// Queues a range once its owner is marked. It counts as part of the owner's contents.
void tam_await_owned_range(const void *owner, const void *begin, const void *end);
// Queues the ranges that wait for this object, and leaves them waiting.
void tam_await_mark_owned_ranges(struct tam_object owner);

// Gives a marked object its own sort back, and runs the actions that wait for it, if any.
void tam_await_resolve(const void *object);

// An object's sort, even while it is awaited.
unsigned tam_await_true_sort(struct tam_object object);

// Forgets the waits that were never resolved.
void tam_await_end(void);
