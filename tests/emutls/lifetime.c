// How long variables last: through destructors, forks and collections, but not past their thread
// or module. Compiled with -femulated-tls.
#include "control.h"
#include "tests/support/process.h"
#include "tests/support/threads.h"
#include "tests/tls/holder.h"

#include <criterion/criterion.h>
#include <gc/gc_mark.h>
#include <limits.h>
#include <tamis.h>

TestSuite(lifetime, .timeout = 60);

static __thread slot slots[HELD];
static __thread struct batch *own;
static __thread volatile int rounds, first_used_last = 5;
static pthread_key_t key;
static int rounds_seen;

static void destroy(void *value)
{
    collect();
    check_held(own, slots);
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, value);
    else
        CHECK(first_used_last == 5, "a variable cannot be made in the last round");
    rounds_seen = rounds;
}

static void *hold_until_exit(void *unused)
{
    (void)unused;
    own = hold("emulated TLS in key destructors", slots, HELD);
    pthread_key_create(&key, destroy); // Later than any key of the runtime's own.
    pthread_setspecific(key, &key);
    return own;
}

Test(lifetime, values_last_through_every_round_of_key_destructors)
{
    check_reclaimed(join(start(hold_until_exit, 0)));
    cr_assert_eq(rounds_seen, PTHREAD_DESTRUCTOR_ITERATIONS);
}

static void *hold_and_exit(void *unused)
{
    (void)unused;
    return hold("a thread that exits", slots, HELD);
}

Test(lifetime, the_first_collection_after_a_join_frees_what_the_thread_held)
{
    struct batch *batch = join(start(hold_and_exit, 0));
    GC_gcollect();
    cr_assert_gt(batch_dead(batch), HELD * 9 / 10);
}

static bool finished;
static struct control churned;

static void *renew_variable(void *unused)
{
    while (!__atomic_load_n(&finished, __ATOMIC_RELAXED)) {
        churned = (struct control){100000, 8, 0, NULL};
        address_of(&churned);
    }
    return unused;
}

static void start_collector(void)
{
    alarm(20);
    CHECK(first_used_last == 5, "a variable cannot be made in the child");
    control();
}

Test(lifetime, a_fork_before_initialisation_leaves_no_lock_taken)
{
    pthread_t thread = start(renew_variable, 0);
    for (int i = 0; i < 20; i++)
        cr_assert_eq(run_function(start_collector).status, 0);
    __atomic_store_n(&finished, true, __ATOMIC_RELAXED);
    join(thread);
    cr_assert_not(GC_is_init_called());
}

static void *touch(void *unused)
{
    static __thread volatile char bulk[10000];
    bulk[0] = (char)rounds;
    return unused;
}

Test(lifetime, dead_threads_leave_nothing_even_without_collections)
{
    for (int i = 0; i < 2000; i++)
        join(start(touch, 0));
    cr_assert_lt(tamis_pool_used_bytes(), 4 * MIB);
}

static struct batch *others;

static void *hold_and_wait(void *unused)
{
    others = hold("a thread that is not forked", slots, HELD);
    meet();
    meet();
    check_held(others, slots);
    return unused;
}

static void in_child(void)
{
    check_reclaimed(others);
    check_held(own, slots);
    CHECK(first_used_last == 5, "a variable cannot be made in the child");
    check_reclaimed(join(start(hold_until_exit, 0)));
}

Test(lifetime, a_child_keeps_the_values_of_the_forking_thread_alone)
{
    own = hold("the forking thread", slots, HELD);
    expect_threads(2);
    pthread_t thread = start(hold_and_wait, 0);
    meet();
    struct outcome got = run_function(in_child);
    cr_assert_eq(got.status, 0, "%s", got.err);
    meet();
    join(thread);
}

static const struct holder *current;
static const char *const modules[] = {BUILT("emutls/small.so"), BUILT("emutls/large.so")};
enum { CYCLES = 600 };

static void use_current(void)
{
    CHECK(!current->slots()[0], "a variable starts with an unloaded one's value");
    current->slots()[0] = &current;
}

static void *follow_cycles(void *unused)
{
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        meet();
        use_current();
        CHECK(rounds++ == cycle, "a neighbouring variable was changed");
        meet();
    }
    return unused;
}

static void cycle_modules(size_t kinds)
{
    expect_threads(2);
    pthread_t thread = start(follow_cycles, 0);
    size_t peaks[2] = {0};
    for (size_t cycle = 0; cycle < CYCLES; cycle++) {
        void *module = load(modules[cycle % kinds]);
        current = symbol(module, "holder");
        meet();
        use_current();
        meet();
        size_t *peak = &peaks[cycle >= CYCLES / 6];
        *peak = tamis_pool_used_bytes() > *peak ? tamis_pool_used_bytes() : *peak;
        dlclose(module);
    }
    join(thread);
    cr_assert_leq(peaks[1], peaks[0] + 2048, "%zu bytes grew to %zu", peaks[0], peaks[1]);
}

Test(lifetime, load_cycles_do_not_leak)
{
    cycle_modules(1);
}

Test(lifetime, load_cycles_of_different_modules_do_not_leak)
{
    cycle_modules(2);
}

enum { STOPS = 50, NEW_PER_STOP = 4000 };
static size_t made, allowed;

static void use_a_new_variable(void)
{
    static const long initial = 9;
    static struct control controls[2 * STOPS * NEW_PER_STOP];
    struct control *control = &controls[__atomic_fetch_add(&made, 1, __ATOMIC_RELAXED)];
    *control = (struct control){sizeof initial, sizeof initial, 0, &initial};
    CHECK(++*(long *)address_of(control) == 10, "a new variable has a stale value");
}

static void *use_new_variables(void *unused)
{
    while (!__atomic_load_n(&finished, __ATOMIC_RELAXED))
        if (__atomic_load_n(&made, __ATOMIC_RELAXED) < __atomic_load_n(&allowed, __ATOMIC_RELAXED))
            use_a_new_variable();
    return unused;
}

static void set_threads_going(void)
{
    size_t before = __atomic_load_n(&made, __ATOMIC_RELAXED);
    __atomic_store_n(&allowed, before + NEW_PER_STOP, __ATOMIC_RELAXED);
    while (__atomic_load_n(&made, __ATOMIC_RELAXED) == before)
        sched_yield();
}

Test(lifetime, a_callback_makes_variables_while_others_are_stopped_doing_so)
{
    GC_INIT();
    GC_set_start_callback(set_threads_going);
    GC_set_push_other_roots(use_a_new_variable);
    pthread_t first = start(use_new_variables, 0), second = start(use_new_variables, 0);
    GC_word before = GC_get_gc_no();
    for (int i = 0; i < STOPS; i++)
        GC_gcollect();
    __atomic_store_n(&finished, true, __ATOMIC_RELAXED);
    join(first);
    join(second);
    cr_assert_geq(GC_get_gc_no(), before + STOPS);
}
