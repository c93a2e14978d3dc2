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

struct tam_call {
    long number;
    long arguments[6];
};

// The length of the instruction that makes a system call.
extern TAM_HIDDEN const size_t tam_syscall_bytes;

enum tam_call_stage { TAM_NO_CALL, TAM_BEFORE_CALL, TAM_AFTER_CALL };

// If the thread is just before or after a system call, stores that and its instruction's address.
enum tam_call_stage tam_context_call(const ucontext_t *context, struct tam_call *call,
                                     uintptr_t *site);
// The part of a call whose register gets the result.
long *tam_lost_part(struct tam_call *call);
long tam_context_result(const ucontext_t *context);
// Makes the thread go on as if the call at `site` had returned this. Where a register can be
// spared, it also marks the context so that tam_context_call will pass over it.
extern TAM_HIDDEN const bool tam_marks_finished_calls;
void tam_context_finish_call(ucontext_t *context, uintptr_t site, long result);

// Copies a signal's frame, which ends at `frame_end`, to the stack that the signal interrupted, and
// runs `handler` as if the signal had been delivered there. All signals must be blocked.
__attribute__((noreturn)) void tam_move_signal_frame(ucontext_t *context, const char *frame_end,
                                                     void (*handler)(ucontext_t *, void *),
                                                     void *argument);

// How many bytes of stack tam_pack_signal_frame would save.
size_t tam_packing_gain(const ucontext_t *context);
// For a frame on the interrupted stack. Leaves out the vector registers that are zero, moves the
// frame up, and runs `handler` below it. Then it returns from the signal.
__attribute__((noreturn)) void
tam_pack_signal_frame(ucontext_t *context, void (*handler)(ucontext_t *, void *), void *argument);

// Part of tam_move_signal_frame. Returns how far the frame has moved, which keeps it aligned for
// any register.
TAM_INLINE ptrdiff_t tam_copy_frame_below(const char *begin, const char *end, const char *limit)
{
    ptrdiff_t distance = (ptrdiff_t)tam_align_down((uintptr_t)(limit - end), 64);
    // Not memcpy, which a sanitizer would intercept and find fault with.
    for (const char *at = begin; at + sizeof(uint32_t) <= end; at += sizeof(uint32_t))
        *(volatile uint32_t *)(at + distance) = *(const volatile uint32_t *)at;
    return distance;
}

// Copies one or more words, and returns 0. If a load faults, and the handler calls the second
// function, it returns how many were left.
TAM_HIDDEN size_t tam_try_load(tam_word *to, const tam_word *from, size_t count);
// False if the context is not at that load.
bool tam_context_fail_load(ucontext_t *context);

// The kernel's struct sigaction. libc's call refuses the signals that libc reserves.
struct tam_signal_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

// Supplies the code that a handler returns to, where the kernel has none.
void tam_set_signal_restorer(struct tam_signal_action *action);
