#include "gc/os/system.h"

#include "gc/os/message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// getpid and gettid fail only if a filter refuses them, and no caller can do without the answer:
// with a wrong one, it would take a live thread for one that a fork has left behind.
static TAM_COLD long read_own_number(bool of_thread)
{
    char link[64] = ""; // "PROCESS/task/THREAD"
    if (syscall(SYS_readlinkat, AT_FDCWD, "/proc/thread-self", link, sizeof link - 1) <= 0 ||
        !strchr(link, '/'))
        tam_fatal("the system refuses %s, and /proc does not tell either",
                  of_thread ? "gettid" : "getpid");
    return strtol(of_thread ? strrchr(link, '/') + 1 : link, NULL, 10);
}

long tam_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    int saved_errno = errno;
    long result = syscall(number, a, b, c, d, e, f);
    if (result == -1)
        result = -errno;
    if (tam_unlikely(result < 0) && (number == SYS_getpid || number == SYS_gettid))
        result = read_own_number(number == SYS_gettid);
    errno = saved_errno;
    return result;
}

bool tam_read_file(const char *path, char *text, size_t capacity)
{
    long file = tam_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    size_t length = 0;
    long got;
    while ((got = tam_syscall(SYS_read, file, text + length, capacity - 1 - length)) > 0)
        length += (size_t)got;
    tam_syscall(SYS_close, file);
    text[length] = 0;
    return got == 0;
}

int tam_os_thread_id(void)
{
    return (int)tam_syscall(SYS_gettid);
}

void tam_os_thread_name(int id, char *name, size_t capacity)
{
    char path[64];
    char given[32] = "";
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/comm", id);
    if (id == tam_os_thread_id())
        tam_syscall(SYS_prctl, PR_GET_NAME, given); // Which works without /proc.
    else if (tam_read_file(path, given, sizeof given) && given[0])
        given[strlen(given) - 1] = 0; // The newline.
    (void)snprintf(name, capacity, "%s", given);
}

int tam_os_defer_cancellation(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void tam_os_restore_cancellation(int state)
{
    pthread_setcancelstate(state, NULL);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * TAM_NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t tam_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t tam_process_cpu_ns(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

void tam_os_yield(void)
{
    tam_syscall(SYS_sched_yield);
}

int tam_os_processor(void)
{
    int saved_errno = errno;
    int number = sched_getcpu();
    errno = saved_errno;
    return number;
}

size_t tam_os_descriptor_limit(void)
{
    struct rlimit limit = {.rlim_cur = INT_MAX};
    tam_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    return tam_min(limit.rlim_cur, INT_MAX);
}

bool tam_os_descriptor_is_open(size_t number)
{
    return tam_syscall(SYS_fcntl, number, F_GETFD) >= 0;
}
