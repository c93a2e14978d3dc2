// A thread's side of being held still.
#pragma once

#include "roots/threads/thread.h"

// Shared between the thread that stops the world and those that it holds.
extern TAM_HIDDEN struct tam_parking {
    uint32_t unanswered; // Signalled threads that have yet to park. Whoever makes it 0 wakes it.
    uint32_t releases;   // Bumped after threads are released. They wait on it.
    uint32_t waiters;
} tam_parking;

// In the child of a fork.
void tam_park_reset(void);
// Returns 0 or an error number.
int tam_park_send_signal(struct tam_thread *thread);

// Changes the calling thread's mode, once it is neither held nor suspended.
void tam_change_mode(struct tam_thread *self, uint32_t from, uint32_t to);

// In the signal's handler: parks the calling thread as suspended, unless a stop wants it. The
// second waits until another thread has lifted that, or this long has passed with no stop under
// way.
bool tam_begin_self_suspension(struct tam_thread *self, const ucontext_t *context);
void tam_await_end_of_self_suspension(struct tam_thread *self, uint64_t patience_ns);

// Offers to be held as absent, with these registers. Needs all signals blocked.
void tam_begin_dozing(struct tam_thread *self, const ucontext_t *context);
// Withdraws the offer, if there is one, and waits for any stop that holds the thread as absent.
void tam_end_dozing(struct tam_thread *self);
