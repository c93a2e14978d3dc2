// For TAMIS_VERIFY: catches a parked stack that is resumed and left again with no switch to say so.
//
// Nothing writes below the frames of a stack that is parked. So a digest of that part is taken as
// soon as the thread that has left it comes by again, and compared in every pause.
#pragma once

#include "roots/stacks/coroutine.h"

// Set at start-up.
extern TAM_HIDDEN bool tam_coroutines_are_audited;

// For the calling thread, as a switch returns: takes the digest of the stack that it last
// left, unless the collector is busy.
TAM_COLD void tam_coroutine_audit_departure(struct tam_thread *self);
// The same as a switch begins, which is about to park `from`, if that is not NULL.
TAM_COLD void tam_coroutine_audit_switch(struct tam_thread *self, struct tamis_stack *from);

// In a visit, for a stack whose note would be believed. Returns false, having complained, if it has
// been in use since.
bool tam_coroutine_passes_audit(const struct tamis_stack *stack);
