// Everything that depends on which objects are marked, in the order that a collection deals with
// it. Each step needs the collector lock.
//
// An entry is settled once all that it depends on is marked, so that this collection cannot change
// it. The pause that ends marking looks only at the tables' unsettled entries. In a young
// collection those are the new ones. In a concurrent one, most others have been settled beforehand.
#pragma once

#include "gc/heap/object.h"

// As a collection's marking begins.
void tam_weak_begin(bool young);

// While the program runs, once most objects are marked: settles entries until the deadline, and may
// queue work for the markers. Returns whether that is all that is worth doing before a pause.
bool tam_weak_presettle(uint64_t deadline_ns);

// Entries that a pause would have to look at now.
size_t tam_weak_unsettled(void);

// Before threads stop for a pause that may end marking.
void tam_weak_prepare(void);

// Queues what the weak tables hold strongly.
void tam_weak_mark_roots(void);

// Once all roots have been drained: marks what ephemerons hold. Nothing is changed yet, so the
// pause can still end without ending the marking.
void tam_weak_mark_ephemerons(void);

// Clears links and queues finalizers, marking what these will need.
void tam_weak_settle(void);

// The object is being freed by hand. Whatever was registered for it or in it must not outlive it,
// or it would apply to the cell's next object.
void tam_weak_forget(struct tam_object object);

// Bytes in the tables' entries.
size_t tam_weak_bytes(void);

// Whether the program could tell, by anything here, that a collection has happened.
bool tam_weak_in_use(void);
