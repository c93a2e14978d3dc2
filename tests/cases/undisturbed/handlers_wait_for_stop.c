// A thread that sleeps through a stop has its signals open. Their handlers must wait all the same,
// or one could move a pointer behind the markers' backs. The program never sees how that is done.
#include "waits.h"

static atomic_bool stopped;
static atomic_long handled, handled_in_stop;
static pthread_t sleeper;
static int never_written[2];

static void on_signal(int number)
{
    (void)number;
    handled_in_stop += stopped;
    handled++;
}

static void *sleep_on(void *unused)
{
    char byte;
    CHECK(read(never_written[0], &byte, 1) == 0, "SA_RESTART did not restart a read");
    return unused;
}

static bool signals_in_stop;

static void on_event(GC_EventType event)
{
    if (event == GC_EVENT_POST_STOP_WORLD) {
        stopped = true;
        if (signals_in_stop)
            syscall(SYS_kill, getpid(), SIGUSR1); // Only the sleeper has it open.
        usleep(signals_in_stop ? 2000 : 50);
    } else if (event == GC_EVENT_PRE_START_WORLD) {
        stopped = false;
    }
}

static void collect_often(int count)
{
    for (int i = 0; i < count; i++) {
        GC_gcollect();
        usleep(100);
    }
}

int main(void)
{
    GC_INIT();
    CHECK(pipe(never_written) == 0, "pipe: %s", strerror(errno));
    sleeper = start(sleep_on, 0);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    collect_often(5);
    // Neither a handler for faults nor one of libc's may be blamed for the signals below.
    sigaction(SIGFPE, &(struct sigaction){.sa_handler = on_signal}, NULL);
    // It is installed when the thread is already asleep.
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    GC_set_on_collection_event(on_event);
    for (long round = 1; round <= 20; round++) {
        signals_in_stop = true;
        GC_gcollect();
        signals_in_stop = false;
        while (handled < round)
            usleep(100);
        collect_often(4);
    }

    // These come at every moment, the start of a stop included.
    timer_t timer;
    struct timespec period = {.tv_nsec = 731000};
    CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR1}, &timer) == 0 &&
              timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0,
          "timer: %s", strerror(errno));
    collect_often(2000);
    timer_delete(timer);
    CHECK(handled_in_stop == 0, "%ld of %ld handlers ran in a stop", handled_in_stop, handled);

    struct sigaction action;
    sigaction(SIGUSR1, NULL, &action);
    CHECK(action.sa_handler == on_signal, "the program's handler was replaced");
    close(never_written[1]);
    join(sleeper);
    return pass();
}
