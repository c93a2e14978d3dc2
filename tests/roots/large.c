// A pause reads only the written pages of large roots. These tests write and replace such roots.
#include "tests/concurrent/tracking.h"
#include "tests/support/modes.h"
#include "tests/support/ring.h"

#include <tamis.h>

enum { ROOT_BYTES = 4 << 20, WORDS = ROOT_BYTES / sizeof(slot), STORES = 500 };

static slot variables[WORDS];
static slot ballast;

static void begin(enum mode mode)
{
    start_in(mode);
    ballast = GC_MALLOC(4 * (size_t)ROOT_BYTES);
}

static slot *map_at(slot *place, int flags)
{
    void *mapped = mmap((void *)place, ROOT_BYTES, PROT_READ | PROT_WRITE,
                        flags | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
    CHECK(mapped != MAP_FAILED, "mmap failed");
    return mapped;
}

static slot *add_range(slot *range)
{
    GC_add_roots((void *)range, (void *)(range + WORDS));
    return range;
}

static size_t place_of(size_t i)
{
    return i * 104729 % WORDS;
}

OUTLINE void store(struct batch *batch, size_t i, slot *root)
{
    root[place_of(i)] = batch_object(batch, i);
}

// The stores are spread over several collections, so that some fall into each phase. They go
// through `view`, which shows the same memory as the root.
static struct batch *check_holds(slot *view)
{
    struct batch *batch = batch_new("a large root", STORES);
    for (size_t i = 0; i < STORES; i++) {
        store(batch, i, view);
        for (int step = 0; step < 20; step++)
            allocate_a_little();
    }
    pass_collections(2);
    for (size_t i = 0; i < STORES; i++)
        check_object(batch, i, view[place_of(i)]);
    return batch;
}

static void check_holds_and_lets_go(slot *view)
{
    pass_collections(3);
    struct batch *batch = check_holds(view);
    drop(view, WORDS);
    check_dies_unasked(batch, STORES);
}

IN_EACH_MODE(large, variables_that_are_an_added_range_too)
{
    begin(*mode);
    add_range(variables);
    check_holds_and_lets_go(variables);
}

IN_EACH_MODE(large, block_of_the_pool)
{
    begin(*mode);
    check_holds_and_lets_go(tamis_pool_alloc(ROOT_BYTES));
}

IN_EACH_MODE(large, range_that_is_mapped_anew_and_then_removed_and_moved)
{
    begin(*mode);
    slot *range = add_range(map_at(NULL, MAP_PRIVATE));
    pass_collections(3);
    struct batch *batch = check_holds(map_at(range, MAP_PRIVATE));
    GC_remove_roots((void *)range, (void *)(range + WORDS));
    cr_assert_neq(mremap((void *)range, ROOT_BYTES, 2 * (size_t)ROOT_BYTES, MREMAP_MAYMOVE),
                  MAP_FAILED);
    check_dies_unasked(batch, STORES);
}

IN_EACH_MODE(large, shared_range_that_is_written_through_another_mapping)
{
    begin(*mode);
    slot *range = add_range(map_at(NULL, MAP_SHARED));
    slot *view = mremap((void *)range, 0, ROOT_BYTES, MREMAP_MAYMOVE);
    if (view == MAP_FAILED)
        cr_skip_test("a mapping cannot be doubled here");
    check_holds_and_lets_go(view);
}

Test(large, range_that_is_full_before_the_first_collection_sees_it, .timeout = 300)
{
    slot *range = map_at(NULL, MAP_PRIVATE);
    GC_disable();
    struct batch *batch = batch_new("a new range", STORES);
    for (size_t i = 0; i < STORES; i++)
        store(batch, i, range);
    add_range(range);
    GC_enable();
    pass_collections(2);
    for (size_t i = 0; i < STORES; i++)
        check_object(batch, i, range[place_of(i)]);
    drop(range, WORDS);
    check_dies_unasked(batch, STORES);
}

Test(large, pages_that_were_never_touched_are_not_read, .timeout = 300)
{
    enum { PAGE = 4096, PAGES = 8192, KEPT_AT = PAGES / 2 * (PAGE / sizeof(slot)) };
    const size_t bytes = (size_t)PAGES * PAGE;
    if (!kernel_tracks_writes())
        cr_skip_test("the kernel does not track writes here");
    slot *sparse = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    GC_add_roots((void *)sparse, (char *)sparse + bytes);
    pass_collections(3);
    struct batch *batch = hold("among untouched pages", sparse + KEPT_AT, HELD);
    GC_gcollect();
    check_held(batch, sparse + KEPT_AT);

    unsigned char is_resident[PAGES];
    cr_assert_eq(mincore((void *)sparse, bytes, is_resident), 0);
    size_t resident = 0;
    for (size_t i = 0; i < PAGES; i++)
        resident += is_resident[i] & 1;
    cr_assert_lt(resident, PAGES / 4);
    drop(sparse + KEPT_AT, HELD);
    check_dies_unasked(batch, HELD);
}

OUTLINE struct batch *send_batch(struct ring *ring, slot *to)
{
    slot stack[HELD];
    struct batch *batch = hold("a registered buffer", stack, HELD);
    ring_copy(ring, (void *)to, (void *)stack, sizeof stack);
    drop(stack, HELD);
    return batch;
}

Test(large, variables_that_the_kernel_has_pinned, .timeout = 300)
{
    begin(YOUNG);
    struct ring ring;
    if (!ring_open(&ring))
        cr_skip_test("io_uring is not allowed here");
    slot *buffer = variables + WORDS / 2;
    ring_register(&ring, (void *)buffer, HELD * sizeof *buffer);
    for (int round = 0; round < 4; round++) {
        pass_collections(3);
        struct batch *batch = send_batch(&ring, buffer);
        pass_collections(1);
        check_held(batch, buffer);
    }
}

// A collection that read the page would crash.
Test(large, pages_that_are_unchanged_are_not_read_by_a_young_collection, .timeout = 300)
{
    begin(YOUNG);
    slot *range = add_range(map_at(NULL, MAP_PRIVATE));
    GC_gcollect();
    pass_collections(3);
    struct tamis_stats before, after;
    tamis_get_stats(&before);
    if (!before.young_collections)
        cr_skip_test("the kernel does not track writes here");
    cr_assert_eq(mprotect((void *)(range + WORDS / 2), 1, PROT_NONE), 0);
    pass_collections(1);
    tamis_get_stats(&after);
    cr_assert_gt(after.young_collections, before.young_collections);
}
