// The pool and the collector.
#include "tests/support/threads.h"

#include <criterion/criterion.h>
#include <gc/gc_mark.h>
#include <tamis.h>

TestSuite(pool_roots, .timeout = 60);

Test(pool_roots, a_block_is_a_root_until_it_is_freed)
{
    static const size_t sizes[] = {HELD * sizeof(slot), 16000, 100000, MIB, 9 * MIB};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        // With live neighbours, the freed block is still scanned.
        void *before = tamis_pool_alloc(sizes[i]);
        char *block = tamis_pool_alloc(sizes[i]);
        void *after = tamis_pool_alloc(sizes[i]);
        slot *slots = (slot *)(block + sizes[i]) - HELD;
        struct batch *batch = hold("the end of a pool block", slots, HELD);
        collect();
        check_held(batch, slots);
        tamis_pool_free(block);
        check_reclaimed(batch);
        tamis_pool_free(before);
        tamis_pool_free(after);
    }
}

Test(pool_roots, blocks_that_nothing_points_to_stay_and_are_scanned)
{
    enum { COUNT = 20000 };
    struct batch *batch = batch_new("small pool blocks", COUNT);
    slot **blocks = calloc(COUNT, sizeof *blocks);
    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = tamis_pool_alloc(8 + i % 700);
        *blocks[i] = batch_object(batch, i);
    }
    collect();
    for (size_t i = 0; i < COUNT; i++) {
        check_object(batch, i, *blocks[i]);
        tamis_pool_free((void *)blocks[i]);
    }
    check_reclaimed(batch);
    free(blocks);
}

Test(pool_roots, needs_no_collector)
{
    slot *slots = tamis_pool_alloc(HELD * sizeof *slots);
    cr_assert_not(GC_is_init_called());
    struct batch *batch = hold("a block older than the collector", slots, HELD);
    GC_word collections = GC_get_gc_no();
    for (int i = 0; i < 100; i++)
        cr_assert(tamis_pool_alloc(MIB));
    cr_assert_eq(GC_get_gc_no(), collections);
    collect();
    check_held(batch, slots);
}

static bool finished;

static void *use_pool(void *unused)
{
    for (size_t i = 0; !__atomic_load_n(&finished, __ATOMIC_RELAXED); i++)
        tamis_pool_free(tamis_pool_alloc(i % 64 ? 48 : 3 * MIB));
    return unused;
}

static void *doomed;
static int replacements;

// Frees a mapping of its own, which the collection may be about to scan.
static void replace_block(void)
{
    tamis_pool_free(tamis_pool_alloc(48));
    tamis_pool_free(doomed);
    doomed = tamis_pool_alloc(3 * MIB);
    replacements += doomed != NULL;
}

static void on_event(GC_EventType event)
{
    (void)event;
    replace_block();
}

Test(pool_roots, works_in_callbacks_while_other_users_are_stopped)
{
    enum { THREADS = 3, COLLECTIONS = 50 };
    GC_INIT();
    GC_set_on_collection_event(on_event);
    GC_set_push_other_roots(replace_block);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = start(use_pool, 0);
    for (int i = 0; i < COLLECTIONS; i++)
        GC_gcollect();
    __atomic_store_n(&finished, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < THREADS; i++)
        join(threads[i]);
    cr_assert_gt(replacements, 2 * COLLECTIONS);
    cr_assert_eq(tamis_pool_used_bytes(), 3 * MIB);
}
