// A helper that is on the program's processor makes way for it. The processors here are imaginary.
#include "gc/mark/courtesy.h"
#include "gc/mark/work.h"
#include "gc/mark/workers.h"
#include "tests/support/batch.h"
#include "tests/support/system_calls.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

enum { LOOKS = 20, LIVE = 200000 };

static _Thread_local bool is_program;
static _Thread_local int looks, sleeps;
static atomic_int helpers_processor, sleeps_on_errand;
static atomic_bool is_back;

int sched_getcpu(void)
{
    looks++;
    return is_program ? 0 : helpers_processor;
}

static int error_for_call(long number, long arguments[6])
{
    (void)arguments;
    sleeps += number == SYS_futex;
    return 0;
}

static void errand(void)
{
    for (looks = sleeps = 0; looks < LOOKS;)
        tam_make_way();
    sleeps_on_errand = sleeps;
    is_back = true;
}

static int sleeps_on_processor(int number)
{
    helpers_processor = number;
    is_back = false;
    tam_work_send_on_errand(errand);
    while (!is_back) {
        tam_workers_start();
        usleep(1000);
    }
    return sleeps_on_errand;
}

static void begin(void)
{
    setenv("GC_MARKERS", "2", 1);
    is_program = true;
    GC_init();
}

TestSuite(making_way, .init = begin, .timeout = 120);

Test(making_way, a_helper_sleeps_on_that_processor_and_on_no_other)
{
    cr_assert_eq(sleeps_on_processor(1), 0);
    cr_assert_eq(sleeps_on_processor(0), LOOKS);
}

Test(making_way, it_leaves_no_marking_undone)
{
    tam_workers_start();
    static slot *volatile live;
    live = GC_malloc(LIVE * sizeof *live);
    struct batch *batch = hold("a heap that a helper keeps leaving", live, LIVE);
    check_held(batch, live);
    drop(live, LIVE);
    check_reclaimed(batch);
}
