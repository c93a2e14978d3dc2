// TAMIS_VERIFY: checks each collection, and aborts at the first fault. Threads are stopped.
#pragma once

#include "gc/cycle/events.h"

enum { TAM_POISON = 0xdb }; // A word of these is no address.

// As marking begins.
void tam_verify_marking(void);

// Once the roots have been marked from. Runs `settle`, which marks for finalization, and checks
// both before and after it that whatever a plain walk reaches is marked.
void tam_verify_marks(const struct tam_report *report, void (*settle)(void));

// Just before sweeping.
void tam_verify_poison_dead(void);
// For an object that is being freed by hand.
void tam_verify_poison(struct tam_object object);

// Finishes the sweep that has just begun, and checks the heap.
void tam_verify_sweep(const struct tam_report *report);
