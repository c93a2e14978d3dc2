// What the schedule learns from real collections. The policy's arithmetic has tests of its own.
#include "gc/cycle/schedule.h"
#include "gc/mark/dirty.h"
#include "gc/os/system.h"
#include "tests/concurrent/tracking.h"
#include "tests/support/batch.h"

#include <criterion/criterion.h>

static void mark_concurrently(void)
{
    if (!kernel_tracks_writes())
        cr_skip_test("the kernel does not track writes here");
    setenv("GC_PAUSE_TIME_TARGET", "0", 1);
    setenv("TAMIS_YOUNG", "off", 1);
}

static void allocate_through_collections(void)
{
    for (GC_word end = GC_get_gc_no() + 3; GC_get_gc_no() < end;)
        GC_reachable_here(GC_malloc_atomic(200));
}

TestSuite(schedule, .init = mark_concurrently, .timeout = 120);

// The links take next to no tracing, so only their number can tell what one pause would cost.
Test(schedule, counts_weak_links_towards_the_next_pause)
{
    enum { LINKS = 1000000, LEAST_NS_EACH = 7 };
    void *target = GC_malloc_atomic(1);
    void **links = GC_malloc_atomic(LINKS * sizeof *links);
    for (size_t i = 0; i < LINKS; i++) {
        links[i] = target;
        GC_general_register_disappearing_link(&links[i], target);
    }
    allocate_through_collections();
    cr_assert_eq(links[LINKS - 1], target);
    cr_assert_geq(tam_schedule_forecast().pause_ns, (uint64_t)LINKS * LEAST_NS_EACH);
}

Test(schedule, allows_one_pause_if_every_pause_would_be_nearly_as_long)
{
    void **list = NULL; // Too long for any machine to mark in the shortest pause.
    for (size_t i = 0; i < 1000000; i++) {
        void **cell = GC_malloc(sizeof *cell);
        *cell = (void *)list;
        list = cell;
    }
    allocate_through_collections();
    GC_reachable_here(list);
    cr_assert_gt(tam_schedule_forecast().roots_ns, 0);
    tam_schedule_set_target(TAM_NS_PER_MS);
    tam_dirty_check_ns = TAM_NS_PER_S;
    cr_assert_geq(tam_schedule_first_limit(), TAM_NS_PER_S);
}
