// With interior pointers off.
#include "tests/api/cycles.h"

static void turn_off(void)
{
    GC_set_all_interior_pointers(0);
    GC_INIT();
}

TestSuite(displacements, .init = turn_off, .timeout = 60);

static slot in_data[COUNT];

// How many of the objects die while the slots point this far into them.
OUTLINE size_t deaths(slot *slots, size_t bytes, size_t offset)
{
    GC_gcollect();
    FILL(slots, GC_malloc(bytes));
    struct batch *b = watch(slots);
    FILL(slots, (char *)slots[i] + offset);
    cycle();
    collect();
    size_t dead = batch_dead(b);
    drop(slots, COUNT);
    return dead;
}

Test(displacements, requests_get_no_padding)
{
    cr_assert_eq(GC_get_all_interior_pointers(), 0);
    for (size_t bytes = 16; bytes <= 256; bytes += 16)
        cr_assert_eq(GC_size(GC_malloc(bytes)), bytes);
    cr_assert_eq(GC_size(GC_malloc(0)), 16);
    FILL(in_data, GC_malloc(32));
    check_words(in_data, "pppp");
}

Test(displacements, the_heap_and_data_count_only_registered_offsets)
{
    GC_register_displacement(3);
    GC_register_displacement(40);
    slot *places[] = {in_data, GC_malloc(sizeof in_data), GC_malloc_uncollectable(sizeof in_data)};
    for (size_t place = 0; place < 3; place++) {
        for (size_t bytes = 64; bytes < 20000; bytes *= 256) {
            cr_assert_eq(deaths(places[place], bytes, 0), 0);
            cr_assert_eq(deaths(places[place], bytes, 3), 0);
            cr_assert_eq(deaths(places[place], bytes, 40), 0);
            cr_assert_geq(deaths(places[place], bytes, 2), MOST);
            cr_assert_geq(deaths(places[place], bytes, 48), MOST);
        }
    }
}

Test(displacements, a_stack_counts_any_offset)
{
    slot on_stack[COUNT];
    cr_assert_eq(deaths(on_stack, 64, 2), 0);
    cr_assert_eq(deaths(on_stack, 64, 63), 0);
    cr_assert_eq(deaths(on_stack, 20000, 15000), 0);
}

Test(displacements, debugging_objects_are_kept_by_their_contents)
{
    GC_debug_register_displacement(5);
    FILL(in_data, (char *)GC_debug_malloc(64, GC_EXTRAS) + i % 2 * 5);
    struct batch *b = watch(in_data);
    collect();
    cr_assert_eq(batch_dead(b), 0);
    FILL(in_data, (char *)in_data[i] + 1);
    check_reclaimed(b);
}
