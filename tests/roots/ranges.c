// Data segments, added ranges and exclusions.
#include "scenes.h"

#include <criterion/criterion.h>
#include <gc/gc_mark.h>

TestSuite(ranges, .timeout = 60);

static slot zeroed[3 * HELD];
static slot initialised[HELD] = {(void *)zeroed};

Test(ranges, data_and_bss_are_roots)
{
    struct batch *in_data = hold(".data", initialised, HELD);
    struct batch *in_bss = hold(".bss", zeroed, HELD);
    collect();
    check_held(in_data, initialised);
    check_held(in_bss, zeroed);
    drop(initialised, HELD);
    check_reclaimed(in_data);
    cr_assert(GC_is_tmp_root((void *)zeroed));
    cr_assert_not(GC_is_tmp_root(in_data));
}

Test(ranges, no_dls_is_read_at_each_collection)
{
    struct batch *dropped = hold(".bss", zeroed, HELD);
    struct batch *kept = hold("an added range in .bss", initialised, HELD);
    GC_add_roots((void *)initialised, (void *)(initialised + HELD));
    collect();
    check_held(dropped, zeroed);
    GC_no_dls = 1;
    check_reclaimed(dropped);
    check_held(kept, initialised);
    GC_clear_roots();
    check_reclaimed(kept);
}

static int reject_ours(const char *module, void *begin, size_t bytes)
{
    CHECK(module, "a segment without a module");
    return (uintptr_t)zeroed - (uintptr_t)begin >= bytes;
}

Test(ranges, a_callback_chooses_among_segments)
{
    struct batch *b = hold(".bss", zeroed, HELD);
    GC_register_has_static_roots_callback(reject_ours);
    check_reclaimed(b);
    GC_register_has_static_roots_callback(NULL);
    b = hold(".bss", zeroed, HELD);
    collect();
    check_held(b, zeroed);
}

static void exclude_middle(slot *slots)
{
    struct batch *before = hold("before an exclusion", slots, HELD);
    struct batch *inside = hold("an exclusion", slots + HELD, HELD);
    struct batch *after = hold("after an exclusion", slots + 2 * HELD, HELD);
    GC_exclude_static_roots((void *)(slots + HELD + 10), (void *)(slots + HELD + 20));
    GC_exclude_static_roots((void *)(slots + HELD + 50), (void *)(slots + 2 * HELD));
    GC_exclude_static_roots((void *)(slots + HELD), (void *)(slots + HELD + 60));
    check_reclaimed(inside);
    check_held(before, slots);
    check_held(after, slots + 2 * HELD);

    GC_clear_exclusion_table();
    inside = hold("a former exclusion", slots + HELD, HELD);
    collect();
    check_held(inside, slots + HELD);
}

Test(ranges, exclusions_apply_to_segments_and_added_ranges)
{
    exclude_middle(zeroed);
    slot *added = calloc(3 * HELD, sizeof *added);
    GC_add_roots((void *)added, (void *)(added + 3 * HELD));
    exclude_middle(added);
}

Test(ranges, only_those_wholly_inside_are_removed)
{
    slot *slots = calloc(3 * HELD, sizeof *slots);
    GC_add_roots((void *)slots, (void *)(slots + 2 * HELD));
    GC_add_roots((char *)(slots + HELD) - 3, (char *)(slots + 3 * HELD) + 3);
    struct batch *first = hold("the first range", slots, HELD);
    struct batch *rest = hold("the second range", slots + HELD, 2 * HELD);
    GC_remove_roots((void *)slots, (void *)(slots + 2 * HELD));
    check_reclaimed(first);
    check_held(rest, slots + HELD);
}

// At quadratic cost this would take hours.
Test(ranges, a_million_are_added_and_removed_one_by_one)
{
    enum { COUNT = 1000000, STRIDE = 3, SAMPLE = COUNT / HELD };
    void **area = calloc((size_t)COUNT * STRIDE, sizeof *area);
    for (size_t i = 0; i < COUNT; i++) {
        void **range = area + (i % 2 ? i : COUNT - 2 - i) * STRIDE;
        GC_add_roots(range, range + 2);
        GC_exclude_static_roots(range + 1, range + 2);
    }
    struct batch *b = batch_new("one of a million ranges", HELD);
    for (size_t i = 0; i < HELD; i++)
        area[i * SAMPLE * STRIDE] = batch_object(b, i);
    collect();
    for (size_t i = 0; i < HELD; i++)
        check_object(b, i, area[i * SAMPLE * STRIDE]);
    for (size_t i = 0; i < COUNT; i++)
        GC_remove_roots(area + i * STRIDE, area + i * STRIDE + 2);
    check_reclaimed(b);
}
