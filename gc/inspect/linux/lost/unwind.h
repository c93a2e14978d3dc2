// One step of unwinding, read from a module's .eh_frame. Unlike libgcc's unwinder this takes no
// lock and never allocates, so it can run inside malloc, and its result can be kept.
#pragma once

#include "gc/inspect/linux/modules.h"

#ifdef __x86_64__
#include "gc/inspect/linux/lost/unwind_x86_64.h"
#else
#include "gc/inspect/linux/lost/unwind_aarch64.h"
#endif

// How to get from a function, at one of its calls, to its caller. The canonical frame address (CFA)
// is the caller's stack pointer.
struct tam_unwind_rule {
    enum { TAM_UNWIND_END, TAM_UNWIND_FROM_SP, TAM_UNWIND_FROM_FP } base;
    int32_t cfa_offset;    // From that register.
    int32_t return_offset; // From the CFA to the return address.
    int32_t fp_offset;     // From the CFA to the caller's frame pointer, or 0 if it is unchanged.
};

// The stack ends where there is no table, and at a frame that takes more than this to describe,
// such as a signal's.
struct tam_unwind_rule tam_unwind_rule_at(const struct tam_module *module, uintptr_t address);
