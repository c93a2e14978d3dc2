// Measuring pauses and memory. Only <gc.h> is used, so this builds against Boehm too.
#pragma once

#include "../../support/system.h"

#include <gc.h>

#include <sys/wait.h>
#include <time.h>

enum { PAUSES = 9 };

static double stopped_at_ns;
static double pause_ns;

static inline double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

static inline void time_pause(GC_EventType event)
{
    if (event == GC_EVENT_PRE_STOP_WORLD)
        stopped_at_ns = now_ns();
    if (event == GC_EVENT_POST_START_WORLD)
        pause_ns = now_ns() - stopped_at_ns;
}

// From asking the first thread to stop until all have been told to go on.
static inline double median_pause_ms(size_t count, useconds_t rest_us)
{
    double pauses[PAUSES];
    GC_set_on_collection_event(time_pause);
    for (size_t i = 0; i < count; i++) {
        usleep(rest_us);
        GC_gcollect();
        pauses[i] = pause_ns / 1e6;
    }
    return median(pauses, count);
}

// Gives each row of a table a fresh heap.
static inline void in_new_process(void (*measure)(size_t count), size_t count)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        measure(count);
        fflush(stdout);
        _exit(0);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0, "the run with %zu failed", count);
}
