// A call that one of the program's signals has interrupted fails with EINTR, even if a stop comes
// at the very moment when that handler returns.
// needs: x86-64 kernel
#include "waits.h"

static int ends[2];
static int thread_id;
static atomic_bool is_handling;

// Blocks even the signals that libc reserves, so that the stop's waits for the return.
static void return_into_stop(int signal)
{
    (void)signal;
    uint64_t all = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    is_handling = true;
    for (uint64_t pending = 0; !pending; sched_yield())
        syscall(SYS_rt_sigpending, &pending, sizeof pending);
}

static void *make_call(void *number)
{
    int word = 0;
    __atomic_store_n(&thread_id, (int)syscall(SYS_gettid), __ATOMIC_RELEASE);
    long result = (intptr_t)number == SYS_futex
                      ? syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL)
                      : read(ends[0], &word, 1);
    CHECK(outcome(result) == EINTR, "the call gave %s", strerror(errno));
    return NULL;
}

static void interrupt(intptr_t number)
{
    thread_id = 0;
    is_handling = false;
    pthread_t thread = start(make_call, number);
    while (!__atomic_load_n(&thread_id, __ATOMIC_ACQUIRE) || !is_asleep_in(thread_id, number))
        usleep(1000);
    pthread_kill(thread, SIGUSR1);
    while (!is_handling)
        usleep(1000);
    GC_gcollect();
    join(thread); // This never returns if the call is made again.
}

int main(void)
{
    GC_INIT();
    alarm(100);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = return_into_stop}, NULL);
    interrupt(SYS_futex);
    CHECK(pipe(ends) == 0, "pipe: %s", strerror(errno));
    interrupt(SYS_read);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair: %s", strerror(errno));
    interrupt(SYS_read);
    return pass();
}
