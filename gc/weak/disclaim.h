// Disclaim procedures: a kind's last word on each of its dead objects. Needs the collector lock.
//
// A procedure may call libc, whose locks a stopped thread can hold. So the dead objects survive the
// sweep, with all that they point to, and are freed one by one after threads have resumed.
#pragma once

#include "gc/heap/sweep.h"

// The objects that have been gathered, which a sweep counts as live.
extern TAM_HIDDEN struct tam_census tam_disclaim_pending;

void tam_disclaim_register(unsigned kind, GC_disclaim_proc procedure, bool keeps_referents);

void tam_disclaim_gather_dead(void);
void tam_disclaim_run(void (*forget)(struct tam_object object));
