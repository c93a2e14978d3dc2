// Signalling threads and awaiting their answers, within one attempt at a stop.
// All of it needs tam_threads_lock.
#pragma once

#include "roots/threads/linux/stop.h"

// What the attempt has come across so far.
extern TAM_HIDDEN struct tam_holding {
    const struct tam_stop_request *request;
    size_t signalled;
    bool any_left_running; // A thread of the program's is inactive.
    bool handler_checked;
} tam_holding;

// Whether the request lets this thread be held without its answer.
bool tam_may_be_absent(const struct tam_thread *thread);

// Adds a thread to the stop, with a signal if it is running. False if it turns out to be gone.
bool tam_thread_hold(struct tam_thread *thread);

// False if some thread has yet to answer, and none has done so for this long.
bool tam_await_answers(uint64_t patience_ns);
bool tam_thread_is_awaited(const struct tam_thread *thread);

// Lets a thread go on once tam_parking.releases is bumped. Buries it if it is gone.
void tam_thread_release(struct tam_thread *thread);
