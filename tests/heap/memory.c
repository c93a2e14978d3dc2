// The soft limit, and outside memory.
#include "tests/api/cycles.h"

#include <tamis.h>

TestSuite(memory, .timeout = 60);

static slot live[COUNT];

OUTLINE size_t peak_while_allocating(size_t bytes)
{
    size_t peak = 0;
    GC_gcollect_and_unmap();
    for (size_t i = 0; i < bytes / 4096; i++) {
        GC_noop1((GC_word)GC_malloc_atomic(4000));
        size_t size = GC_get_heap_size() + tamis_outside_bytes();
        peak = size > peak ? size : peak;
    }
    return peak;
}

Test(memory, the_soft_limit_lowers_the_peak_until_it_is_lifted)
{
    FILL(live, GC_malloc(128 * 1024 - 1));
    cr_assert_eq(tamis_soft_limit(), 0);
    tamis_set_soft_limit(44 * MIB);
    cr_assert_eq(tamis_soft_limit(), 44 * MIB);
    cr_assert_leq(peak_while_allocating(100 * MIB), 45 * MIB);
    tamis_outside_add(3 * MIB);
    cr_assert_leq(peak_while_allocating(100 * MIB), 45 * MIB);
    tamis_set_soft_limit(0);
    cr_assert_gt(peak_while_allocating(100 * MIB), 50 * MIB);
}

Test(memory, live_data_may_pass_the_soft_limit_without_endless_collection)
{
    tamis_set_soft_limit(4 * MIB);
    FILL(live, GC_malloc_atomic(128 * 1024));
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_not_null(live[i]);
    GC_word before = GC_get_gc_no();
    cr_assert_lt(peak_while_allocating(20 * MIB), 44 * MIB);
    cr_assert_lt(GC_get_gc_no() - before, 200);
}

Test(memory, a_lowered_soft_limit_gives_memory_back)
{
    FILL(live, GC_malloc_atomic(256 * 1024));
    drop(live, COUNT);
    tamis_set_soft_limit(16 * MIB);
    EVENTUALLY(GC_get_heap_size() <= 20 * MIB);
}

static void release(void *object, void *bytes)
{
    (void)object;
    tamis_outside_remove((size_t)bytes);
}

Test(memory, outside_memory_brings_collections_on)
{
    size_t peak = 0;
    for (size_t i = 0; i < 2000; i++) {
        tamis_outside_add(MIB);
        GC_register_finalizer(GC_malloc(16), release, (void *)MIB, NULL, NULL);
        peak = tamis_outside_bytes() > peak ? tamis_outside_bytes() : peak;
    }
    cr_assert_lt(peak, 32 * MIB, "%zu", peak);
}

Test(memory, outside_memory_that_stays_or_goes_by_hand_costs_few_collections)
{
    for (size_t i = 0; i < 2000; i++) {
        tamis_outside_add(MIB / 2);
        tamis_outside_remove(MIB / 2);
    }
    cr_assert_eq(GC_get_gc_no(), 0);
    for (size_t i = 0; i < 2000; i++)
        tamis_outside_add(MIB);
    cr_assert_eq(tamis_outside_bytes(), 2000 * MIB);
    cr_assert_lt(GC_get_gc_no(), 200);
}

Test(memory, the_outside_count_neither_overflows_nor_goes_negative)
{
    tamis_outside_add(SIZE_MAX);
    tamis_outside_add(SIZE_MAX);
    cr_assert_gt(tamis_outside_bytes(), (size_t)1 << 50);
    tamis_outside_remove(SIZE_MAX);
    cr_assert_eq(tamis_outside_bytes(), 0);
    cr_assert_lt(peak_while_allocating(100 * MIB), 32 * MIB);
}
