// Starting threads, and making them take turns.
#pragma once

#include "batch.h"

#include <pthread.h>

// meet() waits until as many threads call it as were given to expect_threads().
static pthread_barrier_t meeting __attribute__((unused));

OUTLINE void expect_threads(unsigned count)
{
    CHECK(pthread_barrier_init(&meeting, NULL, count) == 0, "pthread_barrier_init failed");
}

OUTLINE void meet(void)
{
    pthread_barrier_wait(&meeting);
}

// Each thread in turn collects while the rest wait; `self` counts from 0.
OUTLINE void collect_in_turn(intptr_t self, intptr_t threads)
{
    for (intptr_t turn = 0; turn < threads; turn++) {
        meet();
        if (turn == self)
            collect();
    }
    meet();
}

// Goes through gc.h's redirect only if the test defines GC_THREADS.
OUTLINE pthread_t start(void *(*run)(void *), intptr_t arg)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, (void *)arg);
    CHECK(error == 0, "pthread_create: %s", strerror(error));
    return thread;
}

OUTLINE void *join(pthread_t thread)
{
    void *result;
    int error = pthread_join(thread, &result);
    CHECK(error == 0, "pthread_join: %s", strerror(error));
    return result;
}
