// Threads that collections leave undisturbed.
#include "scenes.h"

#include <criterion/criterion.h>
#include <tamis.h>

#include <setjmp.h>
#include <sys/epoll.h>

TestSuite(blocking, .timeout = 60);

static int wake_pipe[2];
static int interruptions;

static void *sleep_until_woken(void *result)
{
    meet();
    // One of the few calls that show a signal: it has a timeout, and the kernel keeps no deadline.
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, wake_pipe[0], &event) == 0, "epoll: %s",
          strerror(errno));
    while (epoll_wait(poller, &event, 1, 1000 * 1000) < 0)
        interruptions++;
    close(poller);
    return result;
}

// Returns how often the collections interrupted the scene's sleep.
static int disturb(void (*scene)(void))
{
    cr_assert_eq(pipe(wake_pipe), 0);
    interruptions = 0;
    expect_threads(2);
    pthread_t thread = start(run_scene, (intptr_t)scene);
    meet();
    for (int i = 0; i < 10; i++) {
        sleep_ms(2);
        collect();
    }
    control();
    cr_assert_eq(write(wake_pipe[1], "", 1), 1);
    join(thread);
    return interruptions;
}

static void sleep_plainly(void)
{
    sleep_until_woken(NULL);
}

static void sleep_blocked(void)
{
    CHECK(GC_do_blocking(sleep_until_woken, wake_pipe) == wake_pipe, "wrong result");
}

static void hold_and_block(void)
{
    static _Thread_local slot local[HELD];
    struct batch *b = hold("a blocked thread's TLS", local, HELD);
    hold_around("the callers of GC_do_blocking", sleep_blocked);
    check_held(b, local);
}

Test(blocking, is_not_interrupted_and_keeps_its_callers_roots)
{
    cr_assert_gt(disturb(sleep_plainly), 0);
    cr_assert_eq(disturb(hold_and_block), 0);
}

OUTLINE void block_with_pointers_in_registers(void)
{
    struct batch *b = batch_new("a callee-saved register", 4);
    void *first = batch_object(b, 0);
    void *second = batch_object(b, 1);
    void *third = batch_object(b, 2);
    void *fourth = batch_object(b, 3);
    scrub();
    GC_do_blocking(sleep_until_woken, NULL);
    check_object(b, 0, first);
    check_object(b, 1, second);
    check_object(b, 2, third);
    check_object(b, 3, fourth);
}

Test(blocking, keeps_what_was_in_registers)
{
    cr_assert_eq(disturb(block_with_pointers_in_registers), 0);
}

static void *block_deeper(void *depth);

static void *activate_deeper(void *depth)
{
    return GC_call_with_gc_active(block_deeper, depth);
}

static void *block_deeper(void *depth)
{
    slot stack[HELD];
    struct batch *b = hold("an active section", stack, HELD);
    GC_do_blocking(depth ? activate_deeper : sleep_until_woken, (void *)((intptr_t)depth - 1));
    check_held(b, stack);
    return NULL;
}

static void nest(void)
{
    block_deeper((void *)3);
}

Test(blocking, nests_with_active_sections)
{
    cr_assert_eq(disturb(nest), 0);
}

static void *hold_and_sleep(void *unused)
{
    hold_around("an active section", sleep_plainly);
    return unused;
}

static void *activate(void *function)
{
    return GC_call_with_gc_active((GC_fn_type)function, NULL);
}

static void sleep_in_active_section(void)
{
    GC_do_blocking(activate, hold_and_sleep);
}

Test(blocking, an_active_section_is_stopped_like_any_code)
{
    cr_assert_gt(disturb(sleep_in_active_section), 0);
}

static void *allocate(void *unused)
{
    churn();
    return unused;
}

static void *activate_then_sleep(void *unused)
{
    activate(allocate);
    return sleep_until_woken(unused);
}

static void sleep_after_active_section(void)
{
    GC_do_blocking(activate_then_sleep, NULL);
}

Test(blocking, resumes_after_an_active_section)
{
    cr_assert_eq(disturb(sleep_after_active_section), 0);
}

static jmp_buf escape;

static void *jump_out(void *unused)
{
    (void)unused;
    longjmp(escape, 1);
}

static void leave_by_longjmp(void)
{
    if (!setjmp(escape))
        GC_do_blocking(jump_out, NULL);
    hold_and_sleep(NULL);
}

Test(blocking, ends_when_a_longjmp_leaves_it)
{
    cr_assert_gt(disturb(leave_by_longjmp), 0);
}

static void *exit_thread(void *unused)
{
    pthread_exit(unused);
}

static void exit_blocked(void)
{
    GC_do_blocking(exit_thread, NULL);
}

Test(blocking, a_thread_may_exit_while_blocked_or_opted_out)
{
    for (int i = 0; i < 20; i++) {
        join(start(run_scene, (intptr_t)exit_blocked));
        join(start(run_scene, (intptr_t)tamis_thread_opt_out));
        collect_for_sure();
    }
    cr_assert_eq(disturb(hold_and_block), 0);
}

static void opt_out_and_sleep(void)
{
    slot stack[HELD];
    struct batch *b = hold("the stack of a thread that opted out", stack, HELD);
    tamis_thread_opt_out();
    sleep_plainly();
    tamis_thread_opt_in();
    CHECK(batch_dead(b) >= HELD * 9 / 10, "the stack was scanned");
}

Test(blocking, a_thread_that_opted_out_is_neither_interrupted_nor_scanned)
{
    cr_assert_eq(disturb(opt_out_and_sleep), 0);
}

static void opt_back_in(void)
{
    tamis_thread_opt_out();
    tamis_thread_opt_in();
    hold_and_sleep(NULL);
}

Test(blocking, a_thread_may_opt_in_again)
{
    cr_assert_gt(disturb(opt_back_in), 0);
}

static void *nap(void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 1000});
    CHECK(errno == EAGAIN, "a signal got through");
    return unused;
}

static void *block_often(void *unused)
{
    for (int i = 0; i < 500; i++) {
        slot stack[5];
        struct batch *b = hold("a thread that blocks often", stack, 5);
        GC_do_blocking(nap, NULL);
        check_held(b, stack);
    }
    return unused;
}

Test(blocking, entering_and_leaving_race_with_collections)
{
    pthread_t collector = start(collect_until_finished, 0);
    pthread_t other = start(block_often, 0);
    block_often(NULL);
    join(other);
    finish(collector);
    control();
}
