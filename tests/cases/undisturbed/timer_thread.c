// The threads that libc starts for a timer may use the collector, and keep the signal blocked that
// libc has reserved for it.
// needs: kernel
#include "waits.h"

enum { TICKS = 20 };

static atomic_int ticks;

static uint64_t whole_mask(void)
{
    uint64_t mask = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return mask;
}

// It outlasts the timer's period, so the next signal comes while it runs.
static void tick(union sigval unused)
{
    (void)unused;
    uint64_t before = whole_mask();
    slot stack[HELD];
    struct batch *b = hold("a timer's thread", stack, HELD);
    GC_gcollect();
    check_held(b, stack);
    CHECK(whole_mask() == before, "the mask went from %lx to %lx", before, whole_mask());
    usleep(25 * 1000);
    ticks++;
}

int main(void)
{
    GC_INIT();
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = tick};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "%s", strerror(errno));
    timer_settime(timer, 0, &(struct itimerspec){span(20), span(1)}, NULL);
    while (ticks < TICKS)
        usleep(1000);
    timer_settime(timer, 0, &(struct itimerspec){0}, NULL);
    return pass();
}
