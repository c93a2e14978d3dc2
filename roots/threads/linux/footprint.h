// An idle thread has touched about two pages of its stack, and a signal's frame adds a third for as
// long as the thread lives. Where there are many such threads, the frame is packed and that page is
// given back.
#pragma once

#include "roots/threads/thread.h"

// For the stop signal's handler. Calls `handler` with the context, which may have moved, and the
// thread. May return from the signal by itself.
void tam_run_in_small_footprint(struct tam_thread *thread, ucontext_t *context,
                                void (*handler)(ucontext_t *, void *));
