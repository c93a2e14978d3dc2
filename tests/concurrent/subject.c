// Usage: subject [forbidden] SCENE, where the first word takes userfaultfd away.
#include "tracking.h"

#include "tests/support/threads.h"

#include <tamis.h>

static slot *volatile list;

OUTLINE void grow_list(size_t bytes)
{
    for (size_t i = 0; i < bytes / 64; i++) {
        slot *node = GC_malloc(56);
        *node = (void *)list;
        list = node;
    }
}

// Stores new objects in an old one, over several collections.
OUTLINE void store_in_old(const struct tamis_cards *cards)
{
    grow_list(4 * MIB);
    slot *old = GC_malloc(MIB / 4);
    GC_reachable_here(GC_malloc(MIB / 4)); // So that the first is not the newest.
    GC_gcollect();
    struct batch *last = NULL;
    for (int round = 0; round < 8; round++) {
        struct batch *b = last = batch_new("in an old object", HELD);
        for (size_t i = 0; i < HELD; i++)
            tamis_store(cards, (void *)&old[i], batch_object(b, i));
        scrub();
        for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number;)
            churn();
        check_held(b, old);
    }
    drop(old, HELD);
    check_reclaimed(last);
}

OUTLINE slot *fill_new_cell(struct batch *b)
{
    slot source[HELD];
    GC_disable();
    for (size_t i = 0; i < HELD; i++)
        source[i] = batch_object(b, i);
    slot *cell = GC_malloc_uncollectable(sizeof source);
    memcpy((void *)cell, (void *)source, sizeof source);
    GC_enable();
    return cell;
}

// The cell comes from a bin that was filled before the barrier was turned on. It is the newest
// object when it is filled, but is on no page that the thread owns.
OUTLINE void reuse_early_cell(size_t steps)
{
    void *freed = GC_malloc_uncollectable(HELD * sizeof(slot));
    grow_list(MIB);
    GC_gcollect();
    GC_free(freed);
    tamis_use_barrier();
    tamis_set_pause_target(0);
    GC_enable_incremental();
    struct batch *b = batch_new("in a reused cell", HELD);
    GC_start_incremental_collection();
    for (size_t i = 0; i < steps; i++)
        GC_collect_a_little();
    slot *cell = fill_new_cell(b);
    scrub();
    while (GC_collect_a_little())
        continue;
    check_held(b, cell);
    GC_free((void *)cell);
    check_reclaimed(b);
}

static slot handed_over[HELD];

static void *fill_late(void *waits)
{
    slot *cell = GC_malloc_uncollectable(sizeof handed_over);
    if (waits) {
        meet();
        meet();
        memcpy((void *)cell, (void *)handed_over, sizeof handed_over);
    }
    return (void *)cell;
}

// After many threads, the next one's first object is on a page that it does not own. That object is
// old by the time that it is filled, and yet the thread's newest.
OUTLINE void fill_common_cell(void)
{
    tamis_use_barrier();
    grow_list(4 * MIB);
    for (int i = 0; i < 100; i++)
        join(start(fill_late, false));
    expect_threads(2);
    pthread_t thread = start(fill_late, true);
    meet();
    collect();
    struct batch *b = hold("in a cell of the commons", handed_over, HELD);
    meet();
    slot *cell = join(thread);
    drop(handed_over, HELD);
    for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number;)
        churn();
    check_held(b, cell);
    drop(cell, HELD);
    check_reclaimed(b);
}

static void go_idle_after_spike(void)
{
    static slot kept[HELD];
    grow_list(128 * MIB);
    size_t peak = process_bytes("VmRSS:");
    // Any one stale word would keep the rest of the list.
    for (slot *next; list; list = next) {
        next = *list;
        *list = NULL;
    }
    for (size_t i = 0; i < HELD; i++)
        kept[i] = memset(GC_malloc(64), (int)i, 64);
    for (int tenths = 0; process_bytes("VmRSS:") > peak / 3; tenths++) {
        CHECK(tenths < 1200, "an idle program keeps %zu of %zu bytes", process_bytes("VmRSS:"),
              peak);
        usleep(100000);
    }
    for (size_t i = 0; i < HELD; i++)
        CHECK(GC_base(kept[i]) == kept[i] && ((char *)kept[i])[63] == (char)i,
              "an object was lost");
}

int main(int argc, char **argv)
{
    static const struct tamis_cards no_cards;
    if (argc > 1 && strcmp(argv[1], "forbidden") == 0) {
        forbid_tracking();
        argv++;
    }
    const char *scene = argv[1] ? argv[1] : "";
    if (strcmp(scene, "exec") == 0) {
        execv(argv[2], argv + 2);
        fail("%s: %s", argv[2], strerror(errno));
    } else if (strcmp(scene, "target") == 0) {
        GC_INIT();
        printf("%lu %d\n", tamis_pause_target(), GC_is_incremental_mode());
    } else if (strcmp(scene, "plain") == 0) {
        store_in_old(&no_cards);
    } else if (strcmp(scene, "barrier") == 0) {
        store_in_old(tamis_use_barrier());
    } else if (strcmp(scene, "careless") == 0) {
        tamis_use_barrier();
        store_in_old(&no_cards);
    } else if (strcmp(scene, "reuse") == 0) {
        reuse_early_cell(strtoul(argv[2], NULL, 10));
    } else if (strcmp(scene, "common") == 0) {
        fill_common_cell();
    } else if (strcmp(scene, "spike") == 0) {
        go_idle_after_spike();
    } else {
        fail("there is no scene '%s'", scene);
    }
    return 0;
}
