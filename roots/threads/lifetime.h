// Threads' lifetimes, for modules that keep state per thread.
#pragma once

#include "gc/os/base.h"

// Embedded in the state that it guards, which must not be in the thread's own stack or TLS.
struct tam_thread_hook {
    // Runs once the thread is really gone, on some other thread, with the collector lock held and
    // the world running.
    void (*on_death)(struct tam_thread_hook *hook);
    // May be NULL. A stop that finds the thread gone runs this with the world stopped, so that what
    // the state holds is no root of that collection. It may run more than once before `on_death`.
    void (*drop_roots)(struct tam_thread_hook *hook);
    // May be NULL. Runs on the thread itself, in a signal handler, before and after a wait in which
    // a stop need not wake it. The program's handlers may run in between, even during a stop, and
    // one that jumps out skips the second call. If the first returns false, each stop does wake it.
    bool (*on_doze)(struct tam_thread_hook *hook, bool dozes);
    struct tam_thread_hook *next;
};

// Attaches a hook to the calling thread. Works before initialisation, and whether or not the
// caller holds the collector lock. Keeps errno, runs no code of the program, and now and then
// reaps dead threads. Returns false if memory is exhausted.
bool tam_thread_add_hook(struct tam_thread_hook *hook);

// Runs the death hooks of threads known to be dead. Needs the collector lock, with the world
// running.
void tam_threads_reap(void);

// Starts a detached thread of the collector's own. It blocks all signals, and is neither stopped
// nor scanned; it ends by returning. It may lead a stop of the program's threads. It is scheduled
// as the main thread is, whoever starts it. No lock may be held. Returns false if it cannot be
// started.
bool tam_thread_start_internal(void (*function)(void *), void *argument);
