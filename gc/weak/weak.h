// Everything that depends on which objects are marked, in the order that a collection settles it.
#pragma once

#include "gc/heap/block.h"

// Each step needs the collector lock.

// Before threads stop.
void tam_weak_prepare(void);

// Queues what the weak tables hold strongly.
void tam_weak_mark_roots(bool young);

// Once all roots have been drained: marks what ephemerons hold. Nothing is changed yet, so the
// collection can still be abandoned.
void tam_weak_mark_ephemerons(void);

// Clears links and queues finalizers, marking what these will need.
void tam_weak_settle(bool young);

// After threads resume: the callbacks that may take the program's locks.
void tam_weak_finish(void);

// The object is being freed by hand. Whatever was registered for it or in it must not outlive it,
// or it would apply to the cell's next object.
void tam_weak_forget(struct tam_object object);

// Bytes in the tables' entries.
size_t tam_weak_bytes(void);
