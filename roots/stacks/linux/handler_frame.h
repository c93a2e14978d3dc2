// Recognising the frame of a signal that moved a thread to an alternate stack.
//
// Nothing else says for sure that a thread is on one: the kernel forgets a stack that is set with
// SS_AUTODISARM for as long as the handler runs, and a remembered one may since have been reused.
#pragma once

#include "roots/roots.h"

#include <signal.h>

TAM_INLINE bool tam_altstack_contains(const stack_t *altstack, const void *address)
{
    return (uintptr_t)address - (uintptr_t)altstack->ss_sp < altstack->ss_size;
}

// Searches a part of the stack that `sp` is on, and calls `found` with each stack pointer that such
// a signal may have interrupted. A local variable can look like a frame, so there may be several.
void tam_find_handler_frames(const struct tam_root *part, const char *sp,
                             void (*found)(char *interrupted_sp, void *context), void *context);
