// What depends on the processor: signal frames, system calls in progress and the thread pointer.
#pragma once

#include "roots/report.h"

#include <signal.h>
#include <ucontext.h>

// How far below its stack pointer a function may keep data.
extern TAM_HIDDEN const size_t tam_red_zone_bytes;
// Whether static TLS lies above the thread pointer, and the thread's descriptor below.
extern TAM_HIDDEN const bool tam_tls_above_pointer;

char *tam_thread_pointer(void);

char *tam_context_sp(const ucontext_t *context);
char *tam_context_pc(const ucontext_t *context);
// The general registers, as an array.
const tam_word *tam_context_registers(const ucontext_t *context, size_t *count);

// Reports every register. Most of a signal frame is never written and shows the dead stack, so the
// whole frame, which ends at `frame_end`, is reported only if its layout is unknown.
void tam_context_report(const struct tam_visit *visit, const ucontext_t *context,
                        const char *frame_end);

// If the thread's next instruction makes this system call, stores its six arguments.
bool tam_context_next_syscall(const ucontext_t *context, long number, long arguments[6]);
// Makes the thread go on as if that call had returned this.
void tam_context_finish_syscall(ucontext_t *context, long result);

// The kernel's struct sigaction. libc's call refuses the signals that libc reserves.
struct tam_signal_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

// Supplies the code that a handler returns to, where the kernel has none.
void tam_set_signal_restorer(struct tam_signal_action *action);
