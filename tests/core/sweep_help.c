// Helpers' part in a sweep, played by the test's own thread.
#include "gc/heap/sweep.h"
#include "tests/support/batch.h"

#include <criterion/criterion.h>

enum { LIVE = 300000 };

static slot *volatile live;
static struct batch *batch;

// The heap is too large to be swept at once, and has cells that reach from one chunk into the next.
static void begin_a_sweep(void)
{
    setenv("GC_MARKERS", "1", 1);
    setenv("TAMIS_YOUNG", "off", 1);
    live = GC_malloc(LIVE * sizeof *live);
    batch = hold("a heap that helpers sweep", live, LIVE);
    for (size_t i = 0; i < LIVE; i += 2)
        live[i] = NULL;
    for (GC_word end = GC_get_gc_no() + 2; GC_get_gc_no() < end;)
        GC_reachable_here(GC_malloc(200));
    TAM_HEAP_LOCK_SCOPE();
    cr_assert(tam_sweeping);
    tam_sweep_welcome_helpers();
}

TestSuite(sweep_help, .init = begin_a_sweep, .timeout = 120);

Test(sweep_help, kills_the_dead_and_spares_the_living)
{
    while (tam_sweep_help())
        continue;
    struct tam_census counted = {0};
    for (size_t i = 1; i < LIVE; i += 2)
        counted.scanned += GC_size(live[i]);
    while (tam_sweeping)
        churn();
    cr_assert_geq(tam_sweep_census().scanned, counted.scanned);
    cr_assert_leq(tam_sweep_census().scanned, counted.scanned + 4 * MIB);
    churn();
    for (size_t i = 1; i < LIVE; i += 2)
        check_object(batch, i, live[i]);
}

// A helper would undo the change of state.
Test(sweep_help, ends_before_an_object_is_freed)
{
    cr_assert(tam_sweep_help());
    GC_free(live[LIVE - 1]);
    cr_assert(tam_sweeping);
    cr_assert_not(tam_sweep_help());
}
