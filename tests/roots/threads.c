// Threads however they were made, from before they start until after they end.
#define GC_NO_THREAD_REDIRECTS
#include "scenes.h"
#include "tests/support/system.h"

#include <criterion/criterion.h>
#include <gc/gc_pthread_redirects.h>

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <threads.h>

TestSuite(threads, .timeout = 60);

static slot handed_over[HELD];

// Takes the batch onto its stack without ever calling the collector.
static void borrow(void)
{
    slot stack[HELD];
    for (size_t i = 0; i < HELD; i++)
        stack[i] = handed_over[i];
    drop(handed_over, HELD);
    await_collections();
    for (size_t i = 0; i < HELD; i++)
        handed_over[i] = stack[i];
    drop(stack, HELD);
    meet();
}

static void lend_to(void (*start_borrower)(void))
{
    struct batch *b = hold("a thread that never allocates", handed_over, HELD);
    expect_threads(2);
    start_borrower();
    meet();
    collect();
    control();
    meet();
    meet();
    check_held(b, handed_over);
}

static int borrow_in_c11(void *unused)
{
    (void)unused;
    borrow();
    return 0;
}

static void start_c11(void)
{
    thrd_t thread;
    CHECK(thrd_create(&thread, borrow_in_c11, NULL) == thrd_success, "thrd_create failed");
}

Test(threads, made_by_thrd_create)
{
    lend_to(start_c11);
}

static void borrow_in_timer(union sigval unused)
{
    (void)unused;
    borrow();
}

static void start_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = borrow_in_timer};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "timer_create failed");
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
}

Test(threads, made_by_libc_for_a_timer)
{
    lend_to(start_timer);
}

static atomic_int step;

static int borrow_without_libc(void *unused)
{
    (void)unused;
    slot stack[HELD];
    for (size_t i = 0; i < HELD; i++)
        stack[i] = handed_over[i];
    drop(handed_over, HELD);
    for (step = 1; step != 2;)
        sched_yield();
    for (size_t i = 0; i < HELD; i++)
        handed_over[i] = stack[i];
    step = 3;
    return 0;
}

Test(threads, made_by_a_bare_clone)
{
    struct batch *b = hold("a bare clone's stack", handed_over, HELD);
    char *stack = malloc(MIB);
    cr_assert_gt(clone(borrow_without_libc, stack + MIB,
                       CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD, NULL),
                 0);
    while (step != 1)
        sched_yield();
    collect();
    control();
    for (step = 2; step != 3;)
        sched_yield();
    check_held(b, handed_over);
    control();
}

Test(threads, a_kernel_worker_is_not_waited_for)
{
    enum { POLLING_THREAD = 2 };
    uint32_t parameters[30] = {[2] = POLLING_THREAD};
    if (syscall(SYS_io_uring_setup, 4, parameters) < 0)
        cr_skip_test("io_uring is not available");
    control();
}

typedef int creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static void *identity(void *argument)
{
    return argument;
}

OUTLINE void start_with_object(creator *create, pthread_t *thread, struct batch *b, size_t i)
{
    CHECK(create(thread, NULL, identity, batch_object(b, i)) == 0, "cannot start a thread");
}

static void pass_through_threads(creator *create)
{
    pthread_t collector = start(collect_until_finished, 0);
    struct batch *b = batch_new("a start argument or result", HELD);
    pthread_t threads[HELD];
    for (size_t i = 0; i < HELD; i++)
        start_with_object(create, &threads[i], b, i);
    finish(collector);
    sleep_ms(20);
    collect();
    for (size_t i = 0; i < HELD; i++)
        check_object(b, i, join(threads[i]));
    check_reclaimed(b);
}

Test(threads, an_argument_and_a_result_are_roots_until_the_join)
{
    pass_through_threads(pthread_create);
}

Test(threads, the_same_through_the_wrapper)
{
    pass_through_threads(GC_pthread_create);
}

static atomic_int alive;

static void count_exit(void *unused)
{
    (void)unused;
    alive--;
}

static void *live_briefly(void *cancelled)
{
    pthread_cleanup_push(count_exit, NULL);
    slot stack[10];
    struct batch *b = hold("a short-lived thread", stack, 10);
    sched_yield();
    check_held(b, stack);
    while (cancelled) {
        GC_gcollect();
        pthread_testcancel();
    }
    pthread_cleanup_pop(1);
    return NULL;
}

Test(threads, start_detach_exit_and_are_cancelled_during_collections)
{
    pthread_t collector = start(collect_until_finished, 0);
    for (int round = 0; round < 30; round++) {
        alive += 3;
        pthread_detach(start(live_briefly, 0));
        pthread_t cancelled = start(live_briefly, 1);
        join(start(live_briefly, 0));
        pthread_cancel(cancelled);
        cr_assert_eq(join(cancelled), PTHREAD_CANCELED);
    }
    while (alive)
        sleep_ms(1);
    finish(collector);
    control();
}

static void *start_successor(void *remaining)
{
    // The only pointer to the object goes from each thread to the next.
    intptr_t *count = remaining;
    if (--*count > 0)
        pthread_detach(start(start_successor, (intptr_t)count));
    else
        finished = true;
    return NULL;
}

OUTLINE void start_relay(GC_hidden_pointer *link)
{
    intptr_t *count = GC_MALLOC(sizeof *count);
    *count = 500;
    *link = GC_HIDE_POINTER(count);
    GC_general_register_disappearing_link((void **)link, count);
    pthread_detach(start(start_successor, (intptr_t)count));
}

Test(threads, one_that_starts_another_and_exits_during_a_stop)
{
    static GC_hidden_pointer link;
    start_relay(&link);
    scrub();
    while (!finished) {
        collect_for_sure();
        cr_assert(link || finished, "the object was lost between two threads");
    }
}

static struct batch *of_main;
static _Thread_local slot main_locals[HELD];

static void *carry_on_alone(void *main_thread)
{
    join((pthread_t)main_thread);
    hold_around("the last thread", collect);
    check_reclaimed(of_main);
    collect_for_sure();
    _exit(0);
}

Test(threads, the_main_thread_exits_first)
{
    pid_t child = fork();
    if (child == 0) {
        of_main = hold("the main thread's TLS", main_locals, HELD);
        start(carry_on_alone, (intptr_t)pthread_self());
        pthread_exit(NULL);
    }
    expect_success(child);
}

static void allocate_at_exit(void)
{
    hold_around("an exit handler", collect);
}

Test(threads, exit_during_a_collection)
{
    for (int round = 0; round < 10; round++) {
        pid_t child = fork();
        if (child == 0) {
            atexit(allocate_at_exit);
            start(collect_until_finished, 0);
            start(collect_until_finished, 0);
            while (GC_get_gc_no() < 3)
                sched_yield();
            exit(0);
        }
        expect_success(child);
    }
}

Test(threads, with_the_smallest_stack_can_be_stopped)
{
    struct batch *b = hold("the smallest stack", handed_over, HELD);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    cr_assert_eq(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN), 0);
    expect_threads(2);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, &attributes, run_scene, borrow), 0);
    meet();
    collect();
    meet();
    meet();
    join(thread);
    check_held(b, handed_over);
}

static void *collect_once(void *unused)
{
    collect_for_sure();
    return unused;
}

Test(threads, with_the_smallest_stack_can_collect)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, &attributes, collect_once, NULL), 0);
    join(thread);
    control();
}

static void *count_up(void *unused)
{
    for (volatile int i = 0; i < 10000000; i++)
        continue;
    finished = true;
    return unused;
}

Test(threads, make_progress_between_endless_collections)
{
    pthread_t thread = start(count_up, 0);
    collect_until_finished(NULL);
    join(thread);
    control();
}

static void *allocate_once(void *unused)
{
    GC_MALLOC(16);
    return unused;
}

Test(threads, that_have_ended_cost_nothing)
{
    GC_set_markers_count(1); // A helper has a stack.
    GC_disable();
    for (int i = 0; i < 500; i++)
        join(start(allocate_once, 0));
    size_t before = process_bytes("VmData:") - GC_get_obtained_from_os_bytes();
    for (int i = 0; i < 5000; i++)
        join(start(allocate_once, 0));
    cr_assert_lt(process_bytes("VmData:") - GC_get_obtained_from_os_bytes(), before + MIB);
}
