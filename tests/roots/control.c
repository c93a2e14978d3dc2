// Registration, and stopping threads by hand.
#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include "scenes.h"

#include <criterion/criterion.h>
#include <gc/javaxfc.h>
#include <tamis.h>

TestSuite(thread_control, .timeout = 60);

static void *register_twice(struct GC_stack_base *base, void *result)
{
    CHECK(!GC_thread_is_registered(), "registered too early");
    CHECK(GC_register_my_thread(base) == GC_SUCCESS, "cannot register");
    CHECK(GC_register_my_thread(base) == GC_DUPLICATE, "registered twice");
    CHECK(GC_thread_is_registered(), "not registered");
    collect();
    CHECK(GC_unregister_my_thread() == GC_SUCCESS && !GC_thread_is_registered(),
          "still registered");
    collect();
    return result;
}

static void register_in_mid_stack(void)
{
    CHECK(GC_call_with_stack_base(register_twice, &finished) == &finished, "wrong result");
}

static void *hold_and_register(void *unused)
{
    hold_around("the frames above a registered base", register_in_mid_stack);
    return unused;
}

static void *ask_if_registered(void *unused)
{
    (void)unused;
    return (void *)(intptr_t)GC_thread_is_registered();
}

Test(thread_control, registration_gives_boehms_answers_and_hides_nothing)
{
    GC_INIT();
    cr_assert(GC_thread_is_registered());
    join(start(hold_and_register, 0));
    pthread_t thread;
    void *registered = NULL;
    cr_assert_eq(GC_pthread_create(&thread, NULL, ask_if_registered, NULL), 0);
    cr_assert_eq(GC_pthread_join(thread, &registered), 0);
    cr_assert(registered);
}

static atomic_long ticks;

static void tick(void)
{
    while (!finished)
        ticks++;
}

static void *hold_and_tick(void *unused)
{
    hold_around("a suspended thread", tick);
    return unused;
}

static void await_tick(void)
{
    for (long before = ticks; ticks == before;)
        sleep_ms(1);
}

Test(thread_control, the_world_stays_stopped_until_it_is_started)
{
    pthread_t thread = start(hold_and_tick, 0);
    await_tick();
    GC_stop_world_external();
    long before = ticks;
    sleep_ms(20);
    long after = ticks;
    GC_start_world_external();
    cr_assert_eq(before, after);
    await_tick();
    finish(thread);
}

Test(thread_control, a_suspended_thread_stays_still_through_collections)
{
    pthread_t thread = start(hold_and_tick, 0);
    await_tick();
    cr_assert_not(GC_is_thread_suspended(thread));
    GC_suspend_thread(thread);
    GC_suspend_thread(thread);
    cr_assert(GC_is_thread_suspended(thread));
    long before = ticks;
    control();
    sleep_ms(20);
    cr_assert_eq(ticks, before);
    GC_resume_thread(thread);
    cr_assert_not(GC_is_thread_suspended(thread));
    await_tick();
    finish(thread);
}

static void suspend_self(void)
{
    GC_suspend_thread(pthread_self());
    ticks++;
}

static void *hold_and_suspend_self(void *unused)
{
    hold_around("a thread that suspended itself", suspend_self);
    return unused;
}

Test(thread_control, a_thread_may_suspend_itself)
{
    pthread_t thread = start(hold_and_suspend_self, 0);
    while (!GC_is_thread_suspended(thread))
        sleep_ms(1);
    control();
    cr_assert_eq(ticks, 0);
    GC_resume_thread(thread);
    join(thread);
    cr_assert_eq(ticks, 1);
}

Test(thread_control, suspending_a_thread_that_collects_blocks_nobody)
{
    pthread_t collector = start(collect_until_finished, 0);
    for (int i = 0; i < 20; i++) {
        GC_suspend_thread(collector);
        collect_for_sure();
        GC_resume_thread(collector);
        sleep_ms(1);
    }
    finish(collector);
}

static pthread_t watched;
static int suspensions;
static int resumptions;

static void count_event(GC_EventType event, void *thread)
{
    if (!pthread_equal((pthread_t)thread, watched))
        return;
    suspensions += event == GC_EVENT_THREAD_SUSPENDED;
    resumptions += event == GC_EVENT_THREAD_UNSUSPENDED;
}

Test(thread_control, each_stop_and_resumption_is_an_event)
{
    watched = start(hold_and_tick, 0);
    await_tick();
    GC_set_on_thread_event(count_event);
    cr_assert_eq(GC_get_on_thread_event(), count_event);
    GC_gcollect();
    GC_gcollect();
    GC_set_on_thread_event(NULL);
    cr_assert(suspensions == 2 && resumptions == 2);
    finish(watched);
}

static void *wait_blocked(void *unused)
{
    meet();
    meet();
    return unused;
}

static void *block(void *unused)
{
    return GC_do_blocking(wait_blocked, unused);
}

static void *do_nothing(void *unused)
{
    return unused;
}

Test(thread_control, a_thread_may_be_started_while_the_world_is_stopped_by_hand)
{
    expect_threads(2);
    pthread_t blocked = start(block, 0);
    meet();
    GC_stop_world_external();
    cr_assert_eq(join(start(do_nothing, (intptr_t)&ticks)), &ticks);
    GC_start_world_external();
    meet();
    join(blocked);
}

static void suspend_stranger(void)
{
    CHECK(tamis_scan_known_threads_only(), "the choice was refused");
    GC_INIT();
    pthread_t thread = start(run_scene, (intptr_t)tick);
    await_tick();
    GC_suspend_thread(thread);
    long before = ticks;
    sleep_ms(20);
    CHECK(ticks == before && GC_is_thread_suspended(thread), "the thread ran on");
    GC_resume_thread(thread);
    finish(thread);
}

Test(thread_control, a_guest_may_suspend_a_thread_that_it_does_not_know)
{
    in_child(suspend_stranger);
}

Test(thread_control, the_choice_of_threads_is_fixed_by_initialisation)
{
    GC_INIT();
    cr_assert_not(tamis_scan_known_threads_only());
}
