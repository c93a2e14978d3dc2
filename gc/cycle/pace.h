// What allocation does for the collector: it starts collections, moves them on, and tidies up after
// them, a short step at a time. These may pause the program and run finalizers, so no lock may be
// held.
#pragma once

#include "gc/cycle/schedule.h"

// Whether to call tam_pace before taking this much more memory.
TAM_INLINE bool tam_pace_is_due(size_t request)
{
    return tam_schedule_spent() + request >=
           __atomic_load_n(&tam_schedule.next_attention, __ATOMIC_RELAXED);
}

void tam_pace(size_t request);

// Whether the last such call had work to do but for GC_disable. Atomic.
extern TAM_HIDDEN bool tam_pace_is_held_up;

// Does a slice of a collection that is under way or due. Returns whether there is more to do.
bool tam_pace_a_little(void);

// Starts a collection now, or moves on the one that is under way.
void tam_pace_stress(void);

// Finishes the last collection's sweep, so that its figures are known. Needs the collector lock.
void tam_pace_catch_up(void);

// As tam_pace_a_little, or tam_pace_stress if `starts`, for a thread that must not run finalizers.
bool tam_pace_unasked(bool starts);
