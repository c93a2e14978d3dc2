// Threads that promise to leave the heap alone for a while, and so are not interrupted.
#pragma once

#include "roots/threads/thread.h"

#ifdef __x86_64__
#define TAM_READ_SP "mov %%rsp, %0"
#else
#define TAM_READ_SP "mov %0, sp"
#endif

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

// The next two are the program's requests. Where libc makes it unsafe to grant one, the thread is
// only shielded: it is stopped like any other, but no call of its fails with EINTR.
void *tam_call_blocking(void *(*function)(void *), void *argument);
// Takes the calling thread's stack and registers out of the roots until it is made active.
void tam_opt_out(void);
void tam_opt_in(void);

TAM_INLINE char *tam_stack_pointer(void)
{
    char *sp;
    // The input makes the compiler set up the frame first.
    __asm__ volatile(TAM_READ_SP : "=r"(sp) : "r"(__builtin_frame_address(0)) : "memory");
    return sp;
}

// Spills the callee-saved registers into the enclosing function's frame, and gives the stack
// pointer. That function must not be inlined, and must not make a tail call while the frame is
// needed.
#define TAM_SPILL_REGISTERS() (__builtin_unwind_init(), tam_stack_pointer())
