// What is left to do between collections: lifting write protection, emptying the bins that threads
// have given up, and giving memory back. Needs the collector lock, and not the heap lock.
#pragma once

#include "gc/os/base.h"

// Once the next collection has been planned. Needs the heap lock too.
void tam_tidy_begin(void);

// Takes at most a few tenths of a millisecond.
void tam_tidy_step(void);
bool tam_tidy_is_pending(void);

// Gives back what the pacer does not want, or all free memory.
void tam_tidy_release_now(bool all);
// Gives back a little free memory, and returns whether there was any.
bool tam_tidy_release_some(void);

// Cells freed by hand need no marking to be found, so this works even if collection is disabled.
// Returns false if there are too few to be worth a sweep. Fewer are, if a collection `is_due`.
bool tam_tidy_reuse_dropped_cells(bool is_due);
// Has the next claim call that, if it would sweep. Needs no lock.
void tam_tidy_note_dropped_cells(void);
// The last resort of an allocation that cannot collect: sweeps however few there are. `take_room`
// runs before any other thread can have the room.
void tam_tidy_for_room(void (*take_room)(void *), void *argument);
