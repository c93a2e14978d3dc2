// Disclaim procedures: a kind's last word on each of its dead objects. Needs the collector lock.
//
// A procedure may call libc, whose locks a stopped thread can hold. So the dead objects are marked,
// with all that they point to, and are dealt with one by one after threads have resumed.
#pragma once

#include "gc/heap/object.h"

extern TAM_HIDDEN bool tam_disclaim_in_use;

void tam_disclaim_register(unsigned kind, GC_disclaim_proc procedure, bool keeps_referents);

void tam_disclaim_gather_dead(void);
// Needs the heap lock too. `release` frees an object.
void tam_disclaim_run(void (*release)(struct tam_object object));
