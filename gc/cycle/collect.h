// One collection from start to end.
#pragma once

#include "gc/os/base.h"

#include <gc/gc_mark.h>

enum tam_cause {
    TAM_CAUSE_PACER,     // May be young, and is skipped if another thread has just collected.
    TAM_CAUSE_STRESS,    // May be young.
    TAM_CAUSE_REQUEST,   // The program asked.
    TAM_CAUSE_SHRINK,    // The program asked, and wants all free memory given back.
    TAM_CAUSE_EXHAUSTION // The last resort before an allocation fails.
};

// The program's callbacks. Guarded by the collector lock.
struct tam_collect_hooks {
    GC_start_callback_proc on_start;
    GC_on_collection_event_proc on_event;
    GC_stop_func should_stop; // NULL for never.
};

extern TAM_HIDDEN struct tam_collect_hooks tam_collect_hooks;

// Maps what a collection needs, so that one is possible when memory has run out.
bool tam_collect_init(void);

// Returns whether it finished a collection. Runs no finalizers. No lock may be held.
bool tam_collect(enum tam_cause cause, GC_stop_func should_stop);

// Runs `look` with the threads stopped and ready for a walk, unless they cannot be stopped.
// Collects nothing. No lock may be held.
void tam_collect_hold_still(void (*look)(void *), void *argument);
