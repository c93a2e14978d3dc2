// Pauses: taking the locks, telling the program, and stopping its threads around a step of marking.
// None of these runs finalizers, and no lock may be held.
#pragma once

#include "gc/cycle/cycle.h"

#include <gc/gc_mark.h>

// The program's callbacks. Guarded by the collector lock.
struct tam_collect_hooks {
    GC_start_callback_proc on_start;
    GC_on_collection_event_proc on_event;
    GC_stop_func should_stop; // NULL for never.
};

extern TAM_HIDDEN struct tam_collect_hooks tam_collect_hooks;

// Whether a collection would call any of those, or another of the program's functions. Mark
// procedures, finalizers and the one for warnings do not count. Needs the collector lock.
bool tam_collect_has_callbacks(void);

// Maps what a collection needs, so that one is possible when memory has run out.
bool tam_collect_init(void);

// Runs `function` on the collector's own stack. Needs the collector lock.
void tam_collect_on_own_stack(void (*function)(void *), void *argument);

// The next pause of an automatic collection, which it opens if none is under way. It marks for up
// to `limit_ns`, or if that is 0 only reads the roots. It does not happen if the collection has
// moved on since tam_cycle.moves was `moves`.
void tam_collect_step(uint64_t limit_ns, size_t moves);

// These make a whole, full collection in one pause, sweep at once, and return whether it finished.

// For the program. If `shrinks`, all free memory is given back.
bool tam_collect(bool shrinks, GC_stop_func should_stop);
// The last resort of an allocation. `take_room` runs before any other thread can have the room. If
// there can be no collection, it gets the room of what has been freed by hand.
bool tam_collect_for_room(void (*take_room)(void *), void *argument);

// Runs `look` with the threads stopped and ready for a walk, unless they cannot be stopped.
// Collects nothing.
void tam_collect_hold_still(void (*look)(void *), void *argument);
