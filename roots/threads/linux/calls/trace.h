// Recovering the register that a system call's result has overwritten: the call's number on x86-64,
// and its first argument on AArch64. The code before the call shows where the value came from.
#pragma once

#include "gc/os/base.h"

#include <ucontext.h>

// For a context that has just made the system call at `site`. False unless all paths to the call
// that can be seen give the same value. Safe in a signal handler.
bool tam_trace_lost_register(const ucontext_t *context, uintptr_t site, long *value);
