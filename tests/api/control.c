// Asking for collections, holding them off, and hearing of them.
#include "tests/api/cycles.h"

#include <gc/gc_mark.h>

TestSuite(control, .timeout = 60);

static slot objects[COUNT];

OUTLINE GC_word collections_during(size_t garbage_bytes)
{
    GC_INIT();
    GC_word before = GC_get_gc_no();
    for (size_t i = 0; i < garbage_bytes / 1024; i++)
        GC_noop1((GC_word)GC_malloc(1000));
    return GC_get_gc_no() - before;
}

Test(control, disabling_nests_and_stops_every_collection)
{
    GC_disable();
    GC_disable();
    GC_enable();
    cr_assert(GC_is_disabled() && GC_dont_gc == 1);
    cr_assert_eq(collections_during(20 * MIB), 0);
    GC_word before = GC_get_gc_no();
    GC_gcollect();
    cr_assert_eq(GC_get_gc_no(), before);
    GC_enable();
    cr_assert_not(GC_is_disabled());
    cr_assert_gt(collections_during(20 * MIB), 0);
}

Test(control, a_collection_that_falls_due_while_disabled_comes_with_the_next_allocation)
{
    for (int section = 0; section < 400; section++) {
        GC_disable();
        collections_during(MIB);
        GC_enable();
        GC_reachable_here(GC_malloc(16));
    }
    cr_assert_lt(GC_get_heap_size(), 32 * MIB);
}

Test(control, automatic_collection_can_be_turned_off_alone)
{
    GC_set_disable_automatic_collection(1);
    cr_assert(GC_get_disable_automatic_collection());
    cr_assert_eq(collections_during(20 * MIB), 0);
    GC_word before = GC_get_gc_no();
    GC_gcollect();
    cr_assert_eq(GC_get_gc_no(), before + 1);
}

Test(control, collect_a_little_collects_only_when_it_is_due)
{
    GC_gcollect();
    GC_word before = GC_get_gc_no();
    cr_assert_eq(GC_collect_a_little(), 0);
    cr_assert_eq(GC_get_gc_no(), before);
    GC_disable();
    collections_during(20 * MIB);
    GC_enable();
    for (int steps = 0; GC_collect_a_little(); steps++)
        cr_assert_lt(steps, 100000);
    cr_assert_eq(GC_get_gc_no(), before + 1);
}

static int polls_left;

static int stop_when_out_of_polls(void)
{
    return polls_left-- <= 0;
}

Test(control, an_abandoned_collection_loses_nothing)
{
    enum { LENGTH = 100000 };
    slot *vector = GC_malloc(LENGTH * sizeof *vector);
    struct batch *live = hold("live", vector, LENGTH);
    size_t abandoned = 0;
    for (int polls = 0; polls < 4; polls++, cycle()) {
        GC_word before = GC_get_gc_no();
        polls_left = polls;
        int finished = GC_try_to_collect(stop_when_out_of_polls);
        cr_assert_eq(GC_get_gc_no(), before + finished);
        abandoned += !finished;
    }
    cr_assert_gt(abandoned, 1);
    check_held(live, vector);

    struct batch *dead = hold("dead", objects, COUNT);
    drop(objects, COUNT);
    polls_left = INT32_MAX;
    cr_assert(GC_try_to_collect(stop_when_out_of_polls));
    cr_assert_geq(batch_dead(dead), MOST);
}

Test(control, the_stop_function_holds_off_automatic_collections)
{
    GC_INIT();
    GC_stop_func never = GC_get_stop_func();
    cr_assert_eq(never(), 0);
    GC_set_stop_func(stop_when_out_of_polls);
    cr_assert_eq(collections_during(20 * MIB), 0);
    GC_set_stop_func(never);
    cr_assert_gt(collections_during(40 * MIB), 0);
}

static char events[64];

static void note_event(GC_EventType event)
{
    events[strlen(events)] = "SmMrREpPwW"[event];
}

static void note_start(void)
{
    events[strlen(events)] = '!';
}

Test(control, events_come_in_order)
{
    GC_INIT();
    GC_set_on_collection_event(note_event);
    GC_set_start_callback(note_start);
    cr_assert(GC_get_on_collection_event() == note_event && GC_get_start_callback() == note_start);
    GC_gcollect();
    GC_set_on_collection_event(NULL);
    GC_set_start_callback(NULL);
    GC_gcollect();
    cr_assert_str_eq(events, "S!pPmMwWrRE");
}

static GC_word announced_size;

static void note_size(GC_word size)
{
    announced_size = size;
}

Test(control, the_resize_callback_follows_the_heap)
{
    GC_set_on_heap_resize(note_size);
    FILL(objects, GC_malloc_atomic(200000));
    cr_assert(announced_size == GC_get_heap_size() && announced_size > 50 * MIB);
    drop(objects, COUNT);
    scrub();
    GC_gcollect_and_unmap();
    cr_assert(announced_size == GC_get_heap_size() && announced_size < 10 * MIB);
}

Test(control, an_expanded_heap_is_used_before_any_collection)
{
    GC_INIT();
    cr_assert(GC_expand_hp(64 * MIB));
    cr_assert(GC_get_heap_size() >= 64 * MIB && GC_get_free_bytes() >= 64 * MIB);
    cr_assert_eq(collections_during(56 * MIB), 0);
    cr_assert_gt(collections_during(32 * MIB), 0);
    cr_assert_not(GC_expand_hp(SIZE_MAX / 2));
}

// The budget after a requested collection owes nothing to timings, and after a second one nothing
// to an earlier peak either.
static size_t bytes_until_next_collection(void)
{
    GC_gcollect_and_unmap();
    GC_gcollect_and_unmap();
    size_t bytes = 0;
    for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number; bytes += 1024)
        GC_noop1((GC_word)GC_malloc(1000));
    return bytes;
}

Test(control, the_pacing_settings_change_how_often_it_collects)
{
    FILL(objects, GC_malloc(100000));
    cr_assert_eq(GC_get_free_space_divisor(), 3);
    size_t usual = bytes_until_next_collection();
    GC_set_dont_expand(1);
    cr_assert_lt(bytes_until_next_collection(), usual / 4 * 3);
    GC_set_dont_expand(0);
    GC_set_free_space_divisor(12);
    cr_assert_lt(bytes_until_next_collection(), usual / 2);
    GC_set_min_bytes_allocd(100 * MIB);
    cr_assert_gt(bytes_until_next_collection(), 90 * MIB);
}

Test(control, hints_are_remembered)
{
#define REMEMBERS(name, value) (GC_set_##name(value), GC_get_##name() == (value))
    cr_assert(REMEMBERS(dont_precollect, 1) && GC_dont_precollect == 1);
    cr_assert(REMEMBERS(full_freq, 5) && GC_full_freq == 5);
    cr_assert(REMEMBERS(java_finalization, 0) && GC_java_finalization == 0);
    cr_assert(REMEMBERS(time_limit, 7) && GC_time_limit == 7);
    cr_assert(REMEMBERS(allocd_bytes_per_finalizer, 99) && REMEMBERS(rate, 3));
    cr_assert(REMEMBERS(max_prior_attempts, 4) && REMEMBERS(manual_vdb_allowed, 1));
    GC_set_time_limit_tv((struct GC_timeval_s){8, 9});
    cr_assert(GC_get_time_limit() == 8 && GC_get_time_limit_tv().tv_nsec == 9);
    GC_enable_incremental();
    cr_assert(GC_is_incremental_mode() && GC_incremental_protection_needs() == GC_PROTECTS_NONE);
}
