// TAMIS_VERIFY: checks each collection, and aborts at the first fault. Threads are stopped.
#pragma once

#include "gc/cycle/report.h"

enum { TAM_POISON = 0xdb }; // A word of these is no address.

extern TAM_HIDDEN bool tam_verifying;

// Once the roots have been marked from. Runs `settle`, which marks for finalization, and checks
// both before and after it that whatever a plain walk reaches is marked.
void tam_verify_marks(bool young, void (*settle)(bool young));

// Just before sweeping.
void tam_verify_poison_dead(void);
// For an object that is being freed by hand.
void tam_verify_poison(struct tam_object object);

// After sweeping, once the pages are guarded for the next collection.
void tam_verify_swept(const struct tam_report *report);
