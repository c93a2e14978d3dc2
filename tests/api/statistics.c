// Boehm's counters.
#include "tests/api/cycles.h"

#include <gc/gc_mark.h>

TestSuite(statistics, .init = GC_init, .timeout = 60);

static slot objects[COUNT];

// Threads take memory in batches, so the counts may run this far ahead.
#define assert_near(got, wanted)                                                                   \
    cr_assert((got) >= (wanted) && (got) <= (wanted) + (wanted) / 16 + 65536, "%zu, not %zu",      \
              (size_t)(got), (size_t)(wanted))

Test(statistics, allocation_is_counted_since_the_collection_and_in_all)
{
    GC_gcollect();
    size_t before = GC_get_total_bytes();
    FILL(objects, GC_malloc(1023));
    assert_near(GC_get_bytes_since_gc(), COUNT * 1024);
    GC_gcollect();
    cr_assert_eq(GC_get_bytes_since_gc(), 0);
    for (size_t i = 0; i < 50 * MIB / 64; i++)
        GC_noop1((GC_word)GC_malloc(63));
    assert_near(GC_get_total_bytes() - before, 50 * MIB);
}

Test(statistics, memory_that_is_freed_and_used_again_is_counted_each_time)
{
    size_t before = GC_get_total_bytes();
    for (size_t i = 0; i < 10 * MIB / 64; i++)
        GC_free(GC_malloc(63));
    assert_near(GC_get_expl_freed_bytes_since_gc(), 10 * MIB);
    assert_near(GC_get_total_bytes() - before + 256 * 1024, 10 * MIB);
    GC_gcollect();
    cr_assert_eq(GC_get_expl_freed_bytes_since_gc(), 0);
}

Test(statistics, uncollectable_bytes_are_counted_while_they_exist)
{
    GC_word before = GC_get_non_gc_bytes();
    size_t total = 0;
    for (size_t i = 0; i < COUNT; i++) {
        objects[i] = GC_realloc(GC_malloc_uncollectable(i * 100), i % 7 * 10000 + 1);
        total += GC_size(objects[i]);
    }
    cr_assert_eq(GC_get_non_gc_bytes() - before, total);
    for (size_t i = 0; i < COUNT; i++)
        GC_free(objects[i]);
    cr_assert_eq(GC_get_non_gc_bytes(), before);
}

Test(statistics, the_sizes_follow_the_live_data)
{
    size_t live = COUNT * (size_t)128 * 1024;
    FILL(objects, GC_malloc(128 * 1024 - 1));
    GC_gcollect();
    assert_near(GC_get_memory_use(), live);
    assert_near(GC_get_heap_size() - GC_get_free_bytes(), live);
    cr_assert_geq(GC_get_obtained_from_os_bytes(), GC_get_heap_size());
    drop(objects, COUNT);
    scrub();
    GC_set_force_unmap_on_gcollect(1);
    GC_gcollect();
    cr_assert_lt(GC_get_heap_size(), live / 10);
    cr_assert_gt(GC_get_unmapped_bytes(), live / 10 * 9);

    struct GC_prof_stats_s stats;
    GC_get_prof_stats(&stats, sizeof stats);
    cr_assert_gt(stats.bytes_reclaimed_since_gc, live / 10 * 9);
    GC_gcollect();
    GC_get_prof_stats(&stats, sizeof stats);
    cr_assert_gt(stats.reclaimed_bytes_before_gc, live / 10 * 9);
}

Test(statistics, the_snapshots_agree_with_the_getters)
{
    cycle();
    GC_word heap, free_bytes, unmapped, since, total;
    struct GC_prof_stats_s stats;
    GC_get_heap_usage_safe(NULL, NULL, NULL, NULL, NULL);
    GC_get_heap_usage_safe(&heap, &free_bytes, &unmapped, &since, &total);
    cr_assert_eq(GC_get_prof_stats(&stats, sizeof stats), sizeof stats);
    cr_assert(heap == GC_get_heap_size() && stats.heapsize_full == heap + unmapped);
    cr_assert(free_bytes == GC_get_free_bytes() && stats.free_bytes_full == free_bytes + unmapped);
    cr_assert(unmapped == GC_get_unmapped_bytes() && stats.unmapped_bytes == unmapped);
    cr_assert(since == GC_get_bytes_since_gc() && stats.bytes_allocd_since_gc == since);
    cr_assert(total == GC_get_total_bytes() && stats.allocd_bytes_before_gc == total - since);
    cr_assert(stats.gc_no == GC_gc_no && stats.markers_m1 == (GC_word)GC_get_parallel());
}

Test(statistics, the_structure_may_be_older_or_newer)
{
    GC_word words[20] = {0};
    cr_assert_eq(GC_get_prof_stats((struct GC_prof_stats_s *)words, 16), 16);
    cr_assert(is_filled(words + 2, sizeof words - 16, 0));
    size_t known = GC_get_prof_stats((struct GC_prof_stats_s *)words, sizeof words);
    cr_assert_eq(known, sizeof(struct GC_prof_stats_s));
    cr_assert(is_filled((char *)words + known, sizeof words - known, 0xff));
}

Test(statistics, the_program_may_add_to_the_counts)
{
    GC_gcollect();
    GC_incr_bytes_allocd(1000);
    GC_incr_bytes_freed(300);
    cr_assert(GC_get_bytes_since_gc() == 1000 && GC_get_expl_freed_bytes_since_gc() == 300);
}

Test(statistics, collection_time_counts_from_the_start_of_measurement)
{
    FILL(objects, GC_malloc(100000));
    GC_gcollect();
    cr_assert_eq(GC_get_full_gc_total_time(), 0);
    GC_start_performance_measurement();
    for (int i = 0; i < 10000 && GC_get_full_gc_total_time() == 0; i++)
        GC_gcollect();
    cr_assert_gt(GC_get_full_gc_total_time(), 0);
}
