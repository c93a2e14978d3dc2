// Calls that wait for something that never happens, and a neighbour that keeps stopping the world.
#pragma once

#define GC_NO_THREAD_REDIRECTS
#include "case.h"

#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

enum { FUTEX_WAIT_PRIVATE = 128, FOREVER_MS = 1000 * 1000 };

// On AArch64 a call may still end early if the stop comes while the thread is awake in it.
#ifdef __aarch64__
enum { MAY_END_EARLY = true };
#else
enum { MAY_END_EARLY = false };
#endif

static atomic_bool finished;

OUTLINE double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

OUTLINE struct timespec span(long ms)
{
    return (struct timespec){ms / 1000, ms % 1000 * 1000000};
}

OUTLINE struct timespec deadline(clockid_t clock, long ms)
{
    struct timespec at;
    clock_gettime(clock, &at);
    long ns = at.tv_nsec + span(ms).tv_nsec;
    return (struct timespec){at.tv_sec + span(ms).tv_sec + ns / 1000000000, ns % 1000000000};
}

// Collections leave an idle thread asleep. With `wakes_all`, some stops signal it all the same.
OUTLINE void *keep_stopping(void *wakes_all)
{
    for (unsigned round = 0; !finished; round++) {
        GC_gcollect();
        if (wakes_all && round % 3 == 0) {
            GC_stop_world_external();
            GC_start_world_external();
        }
        usleep(round % 8 * 100);
    }
    return NULL;
}

// Each returns 0 or an error number.
OUTLINE int outcome(long result)
{
    CHECK(result <= 0, "a call gave %ld, though nothing happened", result);
    return result == 0 ? 0 : errno;
}

OUTLINE int in_nanosleep(long ms)
{
    struct timespec length = span(ms);
    return outcome(nanosleep(&length, NULL));
}

OUTLINE int in_sleep_with_remainder(long ms)
{
    struct timespec length = span(ms);
    return clock_nanosleep(CLOCK_MONOTONIC, 0, &length, &length);
}

OUTLINE int in_absolute_sleep(long ms)
{
    struct timespec at = deadline(CLOCK_MONOTONIC, ms);
    return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &at, NULL);
}

OUTLINE int in_raw_sleep(long ms)
{
    struct timespec length = span(ms);
    return outcome(syscall(SYS_nanosleep, &length, NULL));
}

OUTLINE int in_poll(long ms)
{
    return outcome(poll(NULL, 0, (int)ms));
}

OUTLINE int in_ppoll_with_mask(long ms)
{
    sigset_t none;
    sigemptyset(&none);
    struct timespec length = span(ms);
    return outcome(ppoll(NULL, 0, &length, &none));
}

OUTLINE int in_select(long ms)
{
    struct timeval length = {ms / 1000, ms % 1000 * 1000};
    return outcome(select(0, NULL, NULL, NULL, &length));
}

OUTLINE int in_raw_pselect(long ms)
{
    struct timespec length = span(ms);
    int error = outcome(syscall(SYS_pselect6, 0, NULL, NULL, NULL, &length, NULL));
    CHECK(error || (length.tv_sec == 0 && length.tv_nsec == 0), "pselect6 left time to go");
    return error;
}

OUTLINE int in_raw_futex(long ms)
{
    int word = 0;
    struct timespec length = span(ms);
    return outcome(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &length));
}

OUTLINE int in_semaphore(long ms)
{
    sem_t never;
    sem_init(&never, 0, 0);
    struct timespec at = deadline(CLOCK_REALTIME, ms);
    return outcome(sem_timedwait(&never, &at));
}

OUTLINE int in_socket(long ms)
{
    int pair[2];
    char byte;
    struct timeval length = {ms / 1000, ms % 1000 * 1000};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 &&
              setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &length, sizeof length) == 0,
          "socket: %s", strerror(errno));
    int error = outcome(recv(pair[0], &byte, 1, 0));
    close(pair[0]);
    close(pair[1]);
    return error;
}

static const struct timed_wait {
    const char *name;
    int (*wait)(long ms);
    int at_deadline;
} timed_waits[] __attribute__((unused)) = {
    {"nanosleep", in_nanosleep, 0},
    {"clock_nanosleep with a remainder", in_sleep_with_remainder, 0},
    {"an absolute clock_nanosleep", in_absolute_sleep, 0},
    {"a raw nanosleep", in_raw_sleep, 0},
    {"poll", in_poll, 0},
    {"ppoll with a mask", in_ppoll_with_mask, 0},
    {"select", in_select, 0},
    {"a raw pselect6", in_raw_pselect, 0},
    {"a raw futex", in_raw_futex, ETIMEDOUT},
    {"sem_timedwait", in_semaphore, ETIMEDOUT},
    {"recv with a timeout", in_socket, EAGAIN},
};

enum { TIMED_WAITS = sizeof timed_waits / sizeof *timed_waits };
