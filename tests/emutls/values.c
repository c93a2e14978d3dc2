// What a variable holds and where it lies. Compiled with -femulated-tls.
#include "control.h"
#include "many.h"
#include "tests/support/process.h"
#include "tests/support/threads.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <tamis.h>

TestSuite(values, .timeout = 60);

static __thread volatile long number = 42;
static __thread volatile unsigned char zeros[37];
static __thread volatile unsigned char large[3 * MIB] = {1, [3 * MIB - 1] = 2};

static void *check_first_values(void *unused)
{
    CHECK(number == 42 && large[0] == 1 && large[MIB] == 0 && large[3 * MIB - 1] == 2,
          "a variable does not start as its initialiser");
    number = large[0] = large[MIB] = 7;
    for (size_t i = 0; i < sizeof zeros; i++)
        CHECK(zeros[i]++ == 0, "a variable does not start as zeros");
    return unused;
}

Test(values, each_thread_starts_from_the_initial_values)
{
    check_first_values(NULL);
    number = 8;
    for (int i = 0; i < 5; i++) {
        join(start(check_first_values, 0));
        GC_gcollect(); // So the next thread reuses this one's memory.
    }
    cr_assert_eq(number, 8);
}

Test(values, a_variable_is_made_at_first_use_without_the_collector)
{
    cr_assert_eq(tamis_pool_used_bytes(), 0);
    errno = EDOM;
    long first = number;
    cr_assert(errno == EDOM && first == 42);
    cr_assert_lt(tamis_pool_used_bytes(), MIB);
    cr_assert_eq(large[0], 1);
    cr_assert_gt(tamis_pool_used_bytes(), 3 * MIB);
    cr_assert_not(GC_is_init_called());
}

Test(values, any_size_and_alignment)
{
    static const size_t sizes[] = {0, 1, 3, 8, 100, 247, 248, 256, 257, 5000, 70000};
    enum { SIZES = sizeof sizes / sizeof *sizes, COUNT = 24 * SIZES };
    static struct control controls[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        controls[i] = (struct control){sizes[i % SIZES], (size_t)1 << i / SIZES, 0, NULL};
        unsigned char *value = address_of(&controls[i]);
        cr_assert_eq((uintptr_t)value % controls[i].alignment, 0);
        memset(value, (int)(i % 255 + 1), controls[i].bytes);
    }
    for (size_t i = 0; i < COUNT; i++) {
        const unsigned char *value = address_of(&controls[i]);
        for (size_t byte = 0; byte < controls[i].bytes; byte++)
            CHECK(value[byte] == i % 255 + 1, "variable %zu overlaps another", i);
    }
}

#define DEFINE(name) static __thread slot name;
THOUSAND(DEFINE, a)
THOUSAND(DEFINE, b)
enum { RACERS = 6, VARIABLES = 2000 };

// The threads use the variables in the same order, so they race to number each.
static void *race(void *self)
{
    slot **places = calloc(VARIABLES, sizeof *places), **next = places;
    meet();
#define TAKE_ADDRESS(name) *next++ = &(name);
    THOUSAND(TAKE_ADDRESS, a)
    THOUSAND(TAKE_ADDRESS, b)
    struct batch *batch = batch_new("word-sized variables", VARIABLES);
    size_t gaps = 0;
    for (size_t i = 0; i < VARIABLES; i++) {
        CHECK(!*places[i], "two variables share an address");
        *places[i] = batch_object(batch, i);
        gaps += i > 0 && places[i] != places[i - 1] - 1;
    }
    CHECK(gaps < VARIABLES / 50, "the variables lie in %zu pieces", gaps + 1);
    scrub();
    collect_in_turn((intptr_t)self, RACERS);
    for (size_t i = 0; i < VARIABLES; i++)
        check_object(batch, i, *places[i]);
    CHECK(places[0] == &a000 && places[VARIABLES - 1] == &b999, "a variable has moved");
    free(places);
    return batch;
}

Test(values, thousands_are_first_used_by_racing_threads)
{
    pthread_t threads[RACERS];
    expect_threads(RACERS);
    for (intptr_t i = 0; i < RACERS; i++)
        threads[i] = start(race, i);
    for (size_t i = 0; i < RACERS; i++)
        check_reclaimed(join(threads[i]));
}

// Real threads on few processors seldom meet within one first use, so here there are many.
enum { CONTESTED = 200000 };
static struct control *contested;

static void *contest(void *self)
{
    meet();
    for (size_t i = 0; i < CONTESTED; i++)
        *(size_t *)address_of(&contested[i]) += i * RACERS + (size_t)self;
    for (size_t i = 0; i < CONTESTED; i++)
        CHECK(*(size_t *)address_of(&contested[i]) == i * RACERS + (size_t)self,
              "variable %zu lost its value", i);
    return NULL;
}

Test(values, racing_threads_agree_on_each_variable)
{
    contested = calloc(CONTESTED, sizeof *contested);
    for (size_t i = 0; i < CONTESTED; i++)
        contested[i] = (struct control){sizeof(size_t), sizeof(size_t), 0, NULL};
    expect_threads(2);
    pthread_t other = start(contest, 1);
    contest(NULL);
    join(other);
}

Test(values, common_definitions_are_merged)
{
    static const char small[4] = "abc", big[8] = "1234567";
    static struct control dropped, kept;
    register_common(&dropped, sizeof small, 64, small);
    register_common(&dropped, sizeof big, 1, NULL);
    register_common(&dropped, sizeof small, 1, small);
    cr_assert(dropped.bytes == sizeof big && dropped.alignment == 64);
    cr_assert_arr_eq(address_of(&dropped), (char[8]){0}, 8);

    register_common(&kept, sizeof big, 1, big);
    register_common(&kept, sizeof big, 8, NULL);
    register_common(&kept, sizeof small, 1, small);
    cr_assert_str_eq(address_of(&kept), big);
}

static void use_an_impossible_variable(void)
{
    static struct control control = {SIZE_MAX, 8, 0, NULL};
    address_of(&control);
}

static void use_another_runtimes_variable(void)
{
    static struct control control = {8, 8, 1, NULL};
    number = zeros[0];
    address_of(&control);
}

static void hand_a_variable_to_libgcc(void)
{
    static struct control control = {8, 8, 0, NULL};
    address_of(&control);
    void *(*theirs)(struct control *) = symbol(load("libgcc_s.so.1"), "__emutls_get_address");
    theirs(&control);
}

Test(values, libgcc_stops_at_one_of_ours_instead_of_mixing_it_up)
{
    cr_assert_eq(run_function(hand_a_variable_to_libgcc).status, 128 + SIGABRT);
}

Test(values, a_variable_that_cannot_be_served_ends_in_a_message)
{
    struct outcome got = run_function(use_an_impossible_variable);
    cr_assert(got.status == 128 + SIGABRT && strstr(got.err, "out of memory"), "%s", got.err);
    got = run_function(use_another_runtimes_variable);
    cr_assert(got.status == 128 + SIGABRT && strstr(got.err, "another emulated"), "%s", got.err);
}
