// Making a stop invisible to the system call that its signal interrupts.
//
// The kernel would end the call with EINTR or a short count, or make it again from the start. So
// the handler, once its thread is released, makes the rest of the call itself and puts the result
// into the thread's registers. Three things stand in its way:
//   - The result has overwritten a register. trace.h recovers that, or else the stop's sighting.
//   - The result may be the call's own, or due to a signal of the program's. See is_due_to_stop.
//   - The program's handlers will run above this one, and need room.
#pragma once

#include "roots/threads/linux/calls/wait.h"

// Call first in the handler, which must have filled in the wait's thread and context.
void tam_note_interruption(struct tam_wait *wait);
// Call last. May return from the signal by itself.
void tam_resume_call(struct tam_wait *wait, const struct tam_sighting *sighting);
