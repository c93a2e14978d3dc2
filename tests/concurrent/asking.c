// A heap of objects that only a pause can scan, on a clock that the test drives.
#include "scene.h"

#include "tests/support/system.h"

#include <gc/gc_mark.h>
#include <stdatomic.h>
#include <time.h>

TestSuite(asking, .init = start_incremental_mode, .timeout = 200);

enum { DEPTH = 16, OBJECTS = (1 << DEPTH) - 1, CALL_NS = 20, TARGET_NS = 100 * 1000 };

static atomic_long calls, readings, finishing_pauses, stops;
static atomic_bool drives_clock;
static struct timespec origin;

// Time passes in the mark procedure, and hardly anywhere else.
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time)
{
    static int (*real)(clockid_t, struct timespec *);
    if (!real)
        real = symbol(RTLD_NEXT, "clock_gettime");
    if (clock != CLOCK_MONOTONIC || !drives_clock)
        return real(clock, time);
    long ns = origin.tv_nsec + calls * CALL_NS + ++readings;
    *time = (struct timespec){origin.tv_sec + ns / 1000000000, ns % 1000000000};
    return 0;
}

static struct GC_ms_entry *mark_children(GC_word *object, struct GC_ms_entry *top,
                                         struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    calls++;
    for (size_t i = 0; i < 2; i++)
        top = GC_MARK_AND_PUSH((void *)object[i], top, limit, (void **)&object[i]);
    return top;
}

static void *new_tree(int kind, int depth)
{
    slot *node = GC_generic_malloc(2 * sizeof *node, kind);
    for (size_t i = 0; depth > 1 && i < 2; i++)
        put(&node[i], new_tree(kind, depth - 1));
    return (void *)node;
}

static size_t count_nodes(slot *node)
{
    CHECK(!node || GC_base((void *)node), "a live object was freed");
    return node ? 1 + count_nodes(node[0]) + count_nodes(node[1]) : 0;
}

static void count_pauses(GC_EventType event)
{
    finishing_pauses += event == GC_EVENT_MARK_START;
    stops += event == GC_EVENT_POST_STOP_WORLD;
}

static void run_one_collection(void)
{
    finishing_pauses = stops = 0;
    scrub();
    GC_word number = GC_get_gc_no();
    while (GC_get_gc_no() == number)
        if (!GC_collect_a_little() && GC_get_gc_no() == number)
            GC_start_incremental_collection();
}

Test(asking, is_not_cut_short_only_to_be_done_again)
{
    static slot tree, doomed[HELD];
    int kind =
        (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_children), 0), 0, 1);
    GC_disable();
    tree = new_tree(kind, DEPTH);
    struct batch *garbage = hold("garbage", doomed, HELD);
    drop(doomed, HELD);
    GC_enable();
    clock_gettime(CLOCK_MONOTONIC, &origin);
    drives_clock = true;
    tamis_set_pause_target(TARGET_NS);
    GC_set_on_collection_event(count_pauses);

    for (int round = 0; round < 5; round++) {
        run_one_collection();
        cr_assert_eq(finishing_pauses, 1, "round %d", round);
        cr_assert(round < 2 || stops == 1, "round %d was concurrent, for nothing", round);
    }
    cr_assert_geq(calls * CALL_NS, 10 * TARGET_NS);
    cr_assert_eq(count_nodes(tree), OBJECTS);
    drives_clock = false;
    check_reclaimed(garbage);
}
