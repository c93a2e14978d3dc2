// A signal that comes during a stop ends a call that was waiting, even if the first stop that the
// call met found its thread awake.
// needs: kernel
#include "waits.h"

static int never_written[2];
static atomic_int waiter_id, in_handler, interruptions;

// Its mask holds the stop back, so the stop sees a running thread and yet arrives in the call.
static void spin_until_stopped(int number)
{
    (void)number;
    in_handler = true;
    for (uint64_t pending = 0; !pending;)
        syscall(SYS_rt_sigpending, &pending, sizeof pending);
}

static void count_interruption(int number)
{
    (void)number;
    interruptions++;
}

static void *read_once(void *unused)
{
    char byte;
    waiter_id = (int)syscall(SYS_gettid);
    CHECK(outcome(read(never_written[0], &byte, 1)) == EINTR, "the read went on after a signal");
    return unused;
}

static void await_sleep(void)
{
    while (!waiter_id || !is_asleep_in(waiter_id, SYS_read))
        usleep(100);
}

int main(void)
{
    GC_INIT();
    CHECK(pipe(never_written) == 0, "pipe: %s", strerror(errno));
    struct sigaction spinning = {.sa_handler = spin_until_stopped, .sa_flags = SA_RESTART};
    memset(&spinning.sa_mask, 0xff, sizeof spinning.sa_mask);
    sigaction(SIGUSR2, &spinning, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_interruption}, NULL);

    pthread_t waiter = start(read_once, 0);
    await_sleep();
    pthread_kill(waiter, SIGUSR2);
    while (!in_handler)
        usleep(100);
    GC_gcollect();
    await_sleep();

    GC_stop_world_external();
    syscall(SYS_tgkill, getpid(), waiter_id, SIGUSR1);
    GC_start_world_external();
    while (!interruptions)
        usleep(100);
    close(never_written[1]);
    join(waiter);
    return pass();
}
