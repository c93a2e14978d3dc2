// In a virtual machine a thread can run while its processor time stands still. One that a handler
// has taken out of its sleep in that time is scanned where it now is, and one that has allocated
// has to answer the stop if the kernel may be about to send it into a handler.
// cc: gcc -rdynamic
// needs: dlopen kernel
#include "waits.h"

#include "../../support/system_calls.h"

#include <setjmp.h>
#include <sys/wait.h>

enum { ALTSTACK_BYTES = 256 * 1024 };

static clockid_t still_clock;
static atomic_int sleeper_clock, sleeper_id, stop_signals;
static char sleeper_status[64];
static bool seems_awake;
static sigjmp_buf escape;

static int error_for_call(long number, long arguments[6])
{
    if (number == SYS_clock_gettime && sleeper_clock && (clockid_t)arguments[0] == sleeper_clock)
        arguments[0] = still_clock;
    if (number == SYS_openat && seems_awake && strcmp((char *)arguments[1], sleeper_status) == 0)
        arguments[1] = (long)"/proc/thread-self/stat";
    stop_signals += number == SYS_rt_tgsigqueueinfo && (int)arguments[1] == sleeper_id;
    return 0;
}

// That of a child which has ended.
static void find_still_clock(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    siginfo_t end;
    CHECK(child > 0 && waitid(P_PID, child, &end, WEXITED | WNOWAIT) == 0 &&
              clock_getcpuclockid(child, &still_clock) == 0,
          "no clock: %s", strerror(errno));
}

OUTLINE void hold_far_below(const char *where)
{
    slot stack[2048];
    struct batch *b = hold(where, stack, HELD);
    meet();
    meet();
    check_held(b, stack);
}

static void jump_out(int number)
{
    (void)number;
    siglongjmp(escape, 1);
}

static void work_then_jump_out(int number)
{
    hold_far_below("a handler that has woken its thread");
    jump_out(number);
}

static void *sleep_then_work(void *altstack)
{
    if (altstack)
        sigaltstack(&(stack_t){.ss_sp = altstack, .ss_size = ALTSTACK_BYTES}, NULL);
    GC_reachable_here(GC_malloc(1));
    if (!sigsetjmp(escape, 1)) {
        sleeper_id = (int)syscall(SYS_gettid);
        for (;;)
            in_ppoll_with_mask(FOREVER_MS);
    }
    hold_far_below("a thread that has jumped out of its sleep");
    return NULL;
}

static void collect_while_held(void)
{
    meet();
    GC_enable();
    collect();
    GC_disable();
    meet();
}

// Returns how many stop signals the sleeper was sent.
static int collect_once_it_sleeps(void)
{
    while (!sleeper_id || !is_asleep_in(sleeper_id, SYS_ppoll))
        usleep(1000);
    int before = stop_signals;
    GC_gcollect();
    return stop_signals - before;
}

static void wake_unseen(void (*handler)(int), void *altstack)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    sleeper_id = 0;
    pthread_t thread = start(sleep_then_work, (intptr_t)altstack);
    clockid_t clock;
    CHECK(pthread_getcpuclockid(thread, &clock) == 0, "the thread has no clock");
    sleeper_clock = clock;
    CHECK(collect_once_it_sleeps() > 0, "the first stop did not signal the thread");
    CHECK(collect_once_it_sleeps() == 0, "an idle thread was woken");

    (void)snprintf(sleeper_status, sizeof sleeper_status, "/proc/self/task/%d/stat", sleeper_id);
    seems_awake = true;
    CHECK(collect_once_it_sleeps() > 0, "a thread that runs in the kernel was taken to be idle");
    seems_awake = false;
    collect_once_it_sleeps();

    GC_disable(); // No stop sees the handler begin.
    pthread_kill(thread, SIGUSR1);
    if (handler == work_then_jump_out)
        collect_while_held();
    collect_while_held();
    join(thread);
    GC_enable();
}

int main(void)
{
    find_still_clock();
    GC_INIT();
    expect_threads(2);
    static char *altstacks[2];
    altstacks[1] = malloc(ALTSTACK_BYTES);
    for (size_t i = 0; i < 2; i++) {
        wake_unseen(jump_out, altstacks[i]);
        wake_unseen(work_then_jump_out, altstacks[i]);
    }
    return pass();
}
