// Owned stacks count as outside memory, by what they have touched.
#include "fiber.h"
#include "tests/support/system.h"

#include <criterion/criterion.h>

TestSuite(pacing, .timeout = 120);

OUTLINE void touch_a_mebibyte(void)
{
    char buffer[MIB];
    explicit_bzero(buffer, sizeof buffer);
}

static void go_deep_and_park_shallow(struct fiber *self)
{
    touch_a_mebibyte();
    yield(self);
}

static tamis_stack *abandon(size_t bytes, const void *owner, void (*body)(struct fiber *))
{
    struct fiber *fiber = fiber_on(tamis_stack_new(bytes, owner), body);
    tamis_stack *stack = fiber->stack;
    resume(fiber);
    free(fiber);
    return stack;
}

static size_t growth_from_abandoning_deep_stacks(void)
{
    size_t before = process_bytes("VmRSS:");
    size_t peak = before;
    for (int i = 0; i < 500; i++) {
        abandon(2 * MIB, GC_MALLOC(16), go_deep_and_park_shallow);
        size_t now = process_bytes("VmRSS:");
        peak = now > peak ? now : peak;
    }
    return peak - before;
}

Test(pacing, abandoned_stacks_that_were_deep_bring_collections)
{
    cr_assert_lt(growth_from_abandoning_deep_stacks(), 40 * MIB);
}

static void *volatile owner;

Test(pacing, also_among_many_that_live)
{
    owner = GC_MALLOC(16);
    for (int i = 0; i < 5000; i++)
        abandon(0, owner, yield);
    cr_assert_lt(growth_from_abandoning_deep_stacks(), 80 * MIB);
}

Test(pacing, untouched_pages_do_not_count_and_freed_ones_stop_counting)
{
    enum { COUNT = 20 };
    tamis_stack *stacks[COUNT];
    owner = GC_MALLOC(16);
    for (size_t i = 0; i < COUNT; i++)
        stacks[i] = abandon(16 * MIB, owner, go_deep_and_park_shallow);
    cr_assert_geq(tamis_outside_bytes(), COUNT / 2 * MIB);
    cr_assert_leq(tamis_outside_bytes(), COUNT * 2 * MIB);
    for (size_t i = 0; i < COUNT; i += 2) {
        tamis_stack_free(stacks[i]);
        tamis_stack_set_owner(stacks[i + 1], NULL);
    }
    cr_assert_eq(tamis_outside_bytes(), 0);
}
