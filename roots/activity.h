// Threads that promise to leave the heap alone for a while, and so are not interrupted.
#pragma once

#include "roots/thread.h"

struct tam_activity {
    bool inactive;
    char *saved_sp; // The stack is a root from here up. NULL if it is none.
};

struct tam_activity tam_current_activity(void);
// Waits for any stop in progress. A thread stays active if it could not be made safely inactive.
void tam_set_activity(const struct tam_activity *activity);

// Both nest, and are undone by an exception or cancellation.
void *tam_call_inactive(void *(*function)(void *), void *argument);
void *tam_call_active(void *(*function)(void *), void *argument);

// Takes the calling thread's stack and registers out of the roots until it is made active.
void tam_opt_out(void);

// These take the collector lock. A suspended thread is a root like any other.
void tam_suspend_thread(pthread_t handle);
void tam_resume_thread(pthread_t handle);
bool tam_is_thread_suspended(pthread_t handle);

// Spills the callee-saved registers into the enclosing function's frame, and gives an address just
// below that frame. The function must not be inlined, nor end in a tail call.
#define TAM_SPILL_REGISTERS() (__builtin_unwind_init(), tam_below_caller())
char *tam_below_caller(void);
