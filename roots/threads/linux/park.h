// The stop signal, and a thread's side of being held still.
//
// Waking and parking an idle thread costs microseconds, and a busy neighbour may ask for that
// hundreds of times a second. So when threads are many and stops frequent, one that the signal
// finds in an untimed futex wait lingers: it makes that wait inside the handler, still parked, and
// later stops need not disturb it. No code of the program can run on it meanwhile, since its
// signals stay blocked. It looks for pending ones between slices of the wait.
#pragma once

#include "roots/threads/thread.h"

// Shared between the thread that stops the world and those that it holds.
extern TAM_HIDDEN struct tam_parking {
    uint32_t unanswered; // Signalled threads that have yet to park. Whoever makes it 0 wakes it.
    uint32_t releases;   // Bumped after threads are released. They wait on it.
    uint32_t waiters;
    uint64_t slice_ns; // 0 if threads should not linger.
    uint64_t linger_until;
} tam_parking;

// In the child of a fork.
void tam_park_reset(void);
// Returns 0 or an error number.
int tam_park_send_signal(struct tam_thread *thread);

// Changes the calling thread's mode, once it is neither held nor suspended.
void tam_change_mode(struct tam_thread *self, uint32_t from, uint32_t to);
