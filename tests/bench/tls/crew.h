// Threads that stay alive, and each run a job when asked.
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static pthread_barrier_t crew_barrier;
static void (*crew_job)(size_t member);

static inline void require(int condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "%s\n", problem);
        exit(EXIT_FAILURE);
    }
}

static inline double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline void *crew_member(void *member)
{
    for (;;) {
        pthread_barrier_wait(&crew_barrier);
        if (crew_job)
            crew_job((size_t)member);
        pthread_barrier_wait(&crew_barrier);
    }
    return NULL;
}

static inline void crew_run(void (*job)(size_t member))
{
    crew_job = job;
    pthread_barrier_wait(&crew_barrier);
    pthread_barrier_wait(&crew_barrier);
}

static inline void crew_start(unsigned count)
{
    pthread_barrier_init(&crew_barrier, NULL, count + 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)256 << 10);
    for (size_t member = 0; member < count; member++) {
        pthread_t thread;
        require(pthread_create(&thread, &attributes, crew_member, (void *)member) == 0,
                "cannot start a thread");
    }
    pthread_attr_destroy(&attributes);
    crew_run(NULL);
}
