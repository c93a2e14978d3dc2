// Collections that are overtaken, limited, or raced by threads that never rest.
#include "scene.h"

#include "tests/support/threads.h"

#include <gc/gc_typed.h>

TestSuite(pressure, .init = start_incremental_mode, .timeout = 280);

static slot kept[HELD];

static void collect_all(slot *holder, slot *source)
{
    // The holder may have been marked, and these with it.
    copy_batch(holder, source);
    struct batch *dropped = hold("dropped", kept, HELD);
    for (int i = 0; i < 3; i++)
        GC_collect_a_little();
    drop(kept, HELD);
    scrub();
    GC_gcollect();
    CHECK(batch_dead(dropped) >= HELD * 9 / 10, "GC_gcollect left garbage");
}

Test(pressure, a_requested_collection_finds_what_died_during_marking)
{
    play((struct scene){.act = collect_all});
}

Test(pressure, a_requested_collection_during_a_sweep_is_full)
{
    // Too much to sweep in one step, and of the sort that invites a young collection.
    for (int i = 0; i < 24; i++)
        add_ballast();
    for (int round = 0; round < 3; round++) {
        struct batch *old = hold("old", kept, HELD);
        GC_word number = GC_get_gc_no();
        for (start_cycle(); GC_get_gc_no() == number;)
            GC_collect_a_little();
        check_held(old, kept);
        drop(kept, HELD);
        scrub();
        GC_gcollect();
        cr_assert_geq(batch_dead(old), HELD * 9 / 10);
    }
}

static int polls_left;

static int stop_when_out_of_polls(void)
{
    return polls_left-- <= 0;
}

// As a game might in each frame, with too little time to spare.
static void keep_giving_up(int polls)
{
    for (int i = 0; i < 4; i++)
        add_ballast();
    scene_batch = hold("given up", kept, HELD);
    for (int frame = 0; frame < 600; frame++) {
        for (int i = 0; i < 200; i++)
            GC_reachable_here(GC_malloc(1000));
        polls_left = polls;
        GC_try_to_collect(stop_when_out_of_polls);
    }
    cr_assert_lt(GC_get_heap_size(), 64 * MIB);
    finish_and_check(kept);
}

Test(pressure, requests_that_give_up_at_once_hold_up_no_automatic_collection)
{
    keep_giving_up(0);
}

Test(pressure, nor_do_requests_that_give_up_while_marking)
{
    keep_giving_up(1);
}

Test(pressure, a_heap_limit_is_kept_and_fails_no_allocation)
{
    GC_set_max_heap_size(8 * MIB);
    for (int i = 0; i < 4; i++)
        add_ballast();
    scene_batch = hold("under a limit", kept, HELD);
    for (int round = 0; round < 50; round++) {
        churn();
        cr_assert(GC_malloc(MIB / 2));
        cr_assert_leq(GC_get_heap_size(), 8 * MIB);
    }
    finish_and_check(kept);
}

Test(pressure, a_huge_request_sees_the_collection_through_and_reuses_what_that_frees)
{
    enum { REQUESTS = 32 };
    const size_t huge = 256 * MIB; // Never touched.
    add_ballast();
    scene_batch = hold("beside huge requests", kept, HELD);
    GC_word before = GC_get_gc_no();
    for (int i = 0; i < REQUESTS; i++)
        cr_assert(GC_malloc_atomic(huge));
    cr_assert_gt(GC_get_gc_no() - before, REQUESTS * 3 / 4);
    cr_assert_lt(GC_get_heap_size(), 4 * huge);
    finish_and_check(kept);
}

static void free_much_while_disabled(void *(*allocate)(size_t bytes))
{
    static slot cells[10000];
    for (int i = 0; i < 4; i++)
        add_ballast();
    scene_batch = hold("while disabled", kept, HELD);
    start_cycle();
    GC_collect_a_little();
    GC_disable();
    for (int round = 0; round < 40; round++) {
        for (size_t i = 0; i < sizeof cells / sizeof *cells; i++)
            cells[i] = allocate(400);
        for (size_t i = 0; i < sizeof cells / sizeof *cells; i++)
            GC_free(cells[i]);
    }
    cr_assert_lt(GC_get_heap_size(), 64 * MIB);
    GC_enable();
    run_cycle();
    finish_and_check(kept);
}

Test(pressure, what_is_freed_is_reused_if_collection_is_disabled_during_marking)
{
    free_much_while_disabled(GC_malloc);
}

static void *allocate_typed(size_t bytes)
{
    return GC_malloc_explicitly_typed(bytes, GC_make_descriptor(&(GC_word){2}, 2));
}

Test(pressure, even_typed_objects_which_markers_may_still_hold)
{
    free_much_while_disabled(allocate_typed);
}

enum { THREADS = 3, TABLE_SLOTS = 1 << 16, COLLECTIONS = 6 };

static bool must_stop;

// Swaps the cells of a table, so that each is at times known only to this thread, and replaces one
// in every `period`, or none if that is 0.
static void *shuffle(void *period)
{
    slot *table = GC_malloc(TABLE_SLOTS * sizeof *table);
    size_t sum = 0;
    for (size_t i = 0; i < TABLE_SLOTS; sum += i++) {
        size_t *cell = GC_malloc(sizeof *cell);
        *cell = i;
        put(&table[i], cell);
    }
    uint64_t random = (uintptr_t)table;
    for (size_t turn = 0; !__atomic_load_n(&must_stop, __ATOMIC_RELAXED); turn++) {
        random = random * 6364136223846793005U + 1;
        slot *one = &table[random >> 48], *other = &table[(uint16_t)(random >> 32)];
        size_t *cell = *one;
        if (period && turn % (size_t)period == 0)
            cell = memcpy(GC_malloc(sizeof *cell), cell, sizeof *cell);
        put(one, *other);
        put(other, cell);
    }
    for (size_t i = 0; i < TABLE_SLOTS; i++) {
        CHECK(GC_base(table[i]) == table[i], "a live cell was collected");
        sum -= *(size_t *)table[i];
    }
    CHECK(sum == 0, "live cells were overwritten");
    return NULL;
}

// About 5 MiB are live.
static void race(intptr_t period)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = start(shuffle, period);
    for (GC_word last = GC_get_gc_no() + COLLECTIONS; GC_get_gc_no() < last;) {
        churn();
        CHECK(GC_get_heap_size() < 96 * MIB, "the heap has grown to %zu", GC_get_heap_size());
    }
    __atomic_store_n(&must_stop, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < THREADS; i++)
        join(threads[i]);
}

Test(pressure, collections_end_and_the_heap_is_bounded_while_threads_write_flat_out)
{
    race(0);
}

Test(pressure, collections_end_and_the_heap_is_bounded_while_threads_allocate_flat_out)
{
    race(1);
}
