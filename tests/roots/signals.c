// The program's signals stay its own.
#include "scenes.h"

#include <criterion/criterion.h>

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

TestSuite(signals, .timeout = 60);

static void keep_mask_and_errno(void)
{
    sigset_t mask;
    sigset_t after;
    sigset_t pending;
    sigfillset(&mask);
    sigdelset(&mask, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    raise(SIGUSR1);
    slot stack[HELD];
    struct batch *b = hold("a thread that blocks its signals", stack, HELD);
    errno = EDOM;
    undergo_collections();
    CHECK(errno == EDOM, "errno changed to %d", errno);
    check_held(b, stack);
    pthread_sigmask(SIG_SETMASK, NULL, &after);
    sigpending(&pending);
    for (int number = 1; number <= SIGRTMAX; number++) {
        CHECK(sigismember(&mask, number) == sigismember(&after, number), "the mask changed");
        CHECK((sigismember(&pending, number) == 1) == (number == SIGUSR1), "pending: %d", number);
    }
}

Test(signals, masks_pending_signals_and_errno_are_untouched)
{
    try_every_way(keep_mask_and_errno);
}

static void *wait_for_any_signal(void *unused)
{
    (void)unused;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    meet();
    int number = 0;
    while (sigwait(&all, &number) != 0)
        continue;
    return (void *)(intptr_t)number;
}

Test(signals, sigwait_never_sees_ours)
{
    expect_threads(2);
    pthread_t thread = start(wait_for_any_signal, 0);
    meet();
    for (int i = 0; i < 20; i++)
        collect_for_sure();
    pthread_kill(thread, SIGUSR2);
    cr_assert_eq((intptr_t)join(thread), SIGUSR2);
}

static void hold_and_await(void)
{
    hold_around("a stopped thread", await_collections);
}

Test(signals, no_handler_of_the_program_is_replaced)
{
    struct sigaction before[NSIG] = {0};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    collect_for_thread(hold_and_await);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction after = {0};
        sigaction(number, NULL, &after);
        cr_assert_eq(after.sa_handler, before[number].sa_handler, "signal %d", number);
    }
}

Test(signals, boehms_numbers_are_remembered_and_valid)
{
    GC_set_suspend_signal(SIGUSR1);
    GC_INIT();
    GC_set_thr_restart_signal(SIGUSR2);
    cr_assert_eq(GC_get_suspend_signal(), SIGUSR1);
    cr_assert_eq(GC_get_thr_restart_signal(), SIGXCPU);
    collect_for_thread(keep_mask_and_errno);
}

static void use_another_signal(void)
{
    setenv("TAMIS_STOP_SIGNAL", "50", 1);
    collect_for_thread(hold_and_await);
    struct sigaction action;
    sigaction(50, NULL, &action);
    CHECK(action.sa_handler != SIG_DFL, "the signal has no handler");
}

Test(signals, another_stop_signal_can_be_chosen)
{
    in_child(use_another_signal);
}

static atomic_int handled;

static void count_signal(int number)
{
    (void)number;
    handled++;
}

static void *idle(void *unused)
{
    while (!finished)
        sleep_ms(1);
    return unused;
}

Test(signals, no_handler_runs_on_a_stopped_thread)
{
    signal(SIGUSR1, count_signal);
    pthread_t thread = start(idle, 0);
    GC_stop_world_external();
    pthread_kill(thread, SIGUSR1);
    sleep_ms(20);
    int while_stopped = handled;
    GC_start_world_external();
    finish(thread);
    cr_assert(while_stopped == 0 && handled == 1);
}

static int warnings;

static void count_warning(char *format, GC_word argument)
{
    (void)format;
    (void)argument;
    warnings++;
}

static void go_deaf(void)
{
    uint64_t all = UINT64_MAX;
    uint64_t old;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &old, sizeof all);
    await_collections();
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof old);
    await_collections();
}

static void *hold_and_go_deaf(void *unused)
{
    hold_around("a thread that cannot be stopped", go_deaf);
    return unused;
}

Test(signals, nothing_is_collected_while_a_thread_cannot_be_stopped)
{
    GC_set_warn_proc(count_warning);
    expect_threads(2);
    pthread_t thread = start(hold_and_go_deaf, 0);
    meet();
    GC_word before = GC_get_gc_no();
    collect();
    cr_assert_eq(GC_get_gc_no(), before);
    cr_assert_eq(warnings, 1);
    meet();
    meet();
    control();
    meet();
    join(thread);
}

Test(signals, nothing_is_collected_while_none_can_be_queued)
{
    GC_set_warn_proc(count_warning);
    expect_threads(2);
    pthread_t thread = start(run_scene, (intptr_t)hold_and_await);
    meet();
    struct rlimit limit;
    getrlimit(RLIMIT_SIGPENDING, &limit);
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, limit.rlim_max});
    GC_word before = GC_get_gc_no();
    collect();
    cr_assert_eq(GC_get_gc_no(), before);
    setrlimit(RLIMIT_SIGPENDING, &limit);
    control();
    meet();
    join(thread);
}

static slot in_root[HELD];
static GC_hidden_pointer hidden_last;

static void swap_with_end_of_list(int number)
{
    (void)number;
    slot *last = GC_REVEAL_POINTER(hidden_last);
    for (size_t i = 0; i < HELD; i++) {
        void *moved = last[i];
        last[i] = in_root[i];
        in_root[i] = moved;
    }
}

// Marking reaches its end long after the roots.
OUTLINE void *make_long_list(void)
{
    void *list = GC_malloc(sizeof in_root);
    hidden_last = GC_HIDE_POINTER(list);
    for (int i = 0; i < 500000; i++) {
        void **link = GC_malloc(sizeof *link);
        *link = list;
        list = link;
    }
    return list;
}

static void collect_under_timer(void)
{
    void *list = make_long_list();
    struct batch *b = hold("moved by a handler", in_root, HELD);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = swap_with_end_of_list}, NULL);
    timer_t timer;
    struct timespec period = {.tv_nsec = 300000};
    CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR1}, &timer) == 0 &&
              timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) == 0,
          "timer: %s", strerror(errno));
    for (int round = 0; round < 40; round++) {
        scrub();
        collect_for_sure();
    }
    timer_delete(timer);
    CHECK(batch_dead(b) == 0, "%zu live objects were collected", batch_dead(b));
    GC_reachable_here(list);
    drop(in_root, HELD);
    drop(GC_REVEAL_POINTER(hidden_last), HELD);
    GC_reachable_here(list);
    check_reclaimed(b);
}

Test(signals, no_handler_moves_pointers_on_the_collecting_thread)
{
    in_child(collect_under_timer);
}

static volatile sig_atomic_t collection_had_ended;
static volatile sig_atomic_t handled_afterwards;

static void raise_while_marking(GC_EventType event)
{
    if (event == GC_EVENT_MARK_START)
        (void)raise(SIGUSR1);
    collection_had_ended = event == GC_EVENT_END;
}

static void note_when(int number)
{
    (void)number;
    handled_afterwards = collection_had_ended;
}

Test(signals, one_that_comes_during_a_collection_is_handled_after_it)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_when}, NULL);
    GC_set_on_collection_event(raise_while_marking);
    collect_for_sure();
    cr_assert(handled_afterwards);
}
