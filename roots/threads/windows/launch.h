// What a new thread is to run. It is in the pool, and so is a root, until the thread takes it.
#pragma once

#include "gc/os/base.h"

struct tam_launch {
    void (*function)(void); // Of whatever type the thread's creator knows it to have.
    void *argument;
    bool registered; // What GC_thread_is_registered will say in the new thread.
};

// NULL if memory is exhausted.
struct tam_launch *tam_launch_new(void (*function)(void), void *argument, bool registered);
// Both free it. The first is for the new thread, and gives that a record.
struct tam_launch tam_launch_take(struct tam_launch *launch);
void tam_launch_cancel(struct tam_launch *launch);
