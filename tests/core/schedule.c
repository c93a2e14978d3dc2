// What the schedule learns from real collections. The policy's arithmetic has tests of its own.
#include "gc/cycle/schedule.h"
#include "gc/cycle/cycle.h"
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

// Too long for any machine to mark in the shortest pause.
static void **long_list(void)
{
    void **list = NULL;
    for (size_t i = 0; i < 1000000; i++) {
        void **cell = GC_malloc(sizeof *cell);
        *cell = (void *)list;
        list = cell;
    }
    return list;
}

static size_t earned_by_a_collection_that_sees(slot *arrays, size_t new_arrays)
{
    GC_word number = GC_get_gc_no();
    GC_start_incremental_collection();
    for (size_t i = 0; i < new_arrays; i++)
        arrays[i] = GC_malloc(MIB);
    cr_assert_eq(GC_get_gc_no(), number);
    while (GC_collect_a_little()) {
    }
    return tam_schedule.pacer.earned;
}

// As many have died meanwhile, if the heap's size is steady.
Test(schedule, gives_no_room_for_large_objects_until_they_have_outlived_a_collection)
{
    enum { ARRAYS = 12 };
    static slot arrays[ARRAYS];
    setenv("GC_MARKERS", "1", 1);
    GC_enable_incremental();
    GC_set_min_bytes_allocd(4096 * MIB);
    void **list = long_list();
    size_t earned = earned_by_a_collection_that_sees(arrays, 0);
    cr_assert_lt(earned_by_a_collection_that_sees(arrays, ARRAYS), earned + MIB);
    cr_assert_gt(earned_by_a_collection_that_sees(arrays, 0), earned + ARRAYS * MIB / 2);
    GC_reachable_here(list);
}

Test(schedule, lets_a_huge_request_pass_the_budget_by_half_its_size)
{
    GC_set_min_bytes_allocd(80 * MIB);
    GC_gcollect();
    GC_word number = GC_get_gc_no();
    GC_reachable_here(GC_malloc_atomic(50 * MIB));
    GC_reachable_here(GC_malloc_atomic(50 * MIB));
    cr_assert(GC_get_gc_no() == number && tam_cycle.phase == TAM_IDLE);
    GC_reachable_here(GC_malloc_atomic(50 * MIB));
    cr_assert(GC_get_gc_no() > number || tam_cycle.phase != TAM_IDLE);
}

Test(schedule, allows_one_pause_if_every_pause_would_be_nearly_as_long)
{
    void **list = long_list();
    allocate_through_collections();
    GC_reachable_here(list);
    cr_assert_gt(tam_schedule_forecast().roots_ns, 0);
    tam_schedule_set_target(TAM_NS_PER_MS);
    tam_dirty_check_ns = TAM_NS_PER_S;
    cr_assert_geq(tam_schedule_first_limit(), TAM_NS_PER_S);
}
