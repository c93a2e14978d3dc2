// Holding every other thread still. That interrupts no call, so even a blocked thread is held.
#pragma once

#include "gc/os/windows/api.h"
#include "roots/threads/thread.h"

enum {
    TAM_THREAD_ACCESS =
        THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | SYNCHRONIZE
};

// Needs the collector lock. Returns false, with all threads running, if it fails for good.
bool tam_threads_stop(void);
void tam_threads_resume(void);

// Yields if a stop has only just ended, or a loop of collections would starve the other threads.
void tam_let_threads_run(void);

// Makes a record that owns the handle, or closes that if memory is exhausted. Needs
// tam_threads_lock.
struct tam_thread *tam_thread_adopt(int id, HANDLE handle);
