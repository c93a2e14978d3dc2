// The smaller calls that Boehm's development line adds to version 8.2.
#include "tests/api/cycles.h"

#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/javaxfc.h>

#include <unistd.h>

TestSuite(next_interface, .timeout = 60);

static slot objects[COUNT];

Test(next_interface, page_allocators_align_and_round)
{
    size_t page = (size_t)getpagesize();
    cr_assert_eq((uintptr_t)GC_valloc(10) % page, 0);
    void *rounded = GC_pvalloc(page + 1);
    cr_assert((uintptr_t)rounded % page == 0 && GC_size(rounded) >= 2 * page);
    GC_set_warn_proc(GC_ignore_warn_proc);
    cr_assert_null(GC_pvalloc(PTRDIFF_MAX));
}

Test(next_interface, reallocf_frees_only_if_it_fails)
{
    GC_set_warn_proc(GC_ignore_warn_proc);
    char *plain = GC_reallocf(GC_strdup("text"), 5000);
    char *debugging = GC_debug_reallocf_replacement(GC_debug_strdup("text", GC_EXTRAS), 5000);
    cr_assert_str_eq(plain, "text");
    cr_assert_str_eq(debugging, "text");
    cr_assert(!GC_reallocf(plain, PTRDIFF_MAX) && !GC_base(plain));
    cr_assert(!GC_debug_reallocf(debugging, PTRDIFF_MAX, GC_EXTRAS) && !GC_base(debugging));
}

Test(next_interface, freezero_wipes_what_was_asked_and_no_neighbour)
{
    char *part = memset(GC_malloc_atomic(100), 1, 100),
         *all = memset(GC_malloc_atomic(100), 1, 100);
    char *debugging = memset(GC_debug_malloc_atomic(100, GC_EXTRAS), 1, 100);
    char *neighbour = memset(GC_malloc_atomic(100), 1, 100);
    GC_freezero(part, 50);
    GC_FREEZEROALL(all);
    GC_debug_freezero(debugging, SIZE_MAX);
    GC_freezero(NULL, 1);
    // A free cell's first word is the collector's.
    cr_assert(!GC_base(part) && is_filled(part + 8, 42, 0) && is_filled(part + 50, 50, 1));
    cr_assert(!GC_base(all) && is_filled(all + 8, 92, 0) && is_filled(neighbour, 100, 1));
    cr_assert(!GC_base(debugging) && is_filled(debugging, 100, 0));
}

Test(next_interface, a_prepared_array_has_its_layout)
{
    struct GC_calloc_typed_descr_s prepared;
    cr_assert(
        GC_calloc_prepare_explicitly_typed(&prepared, sizeof prepared, 3, 16, describe("-p")));
    FILL(objects, GC_calloc_do_explicitly_typed(&prepared, sizeof prepared));
    check_words(objects, "-p-p-p");
    GC_set_warn_proc(GC_ignore_warn_proc);
    cr_assert_not(GC_calloc_prepare_explicitly_typed(&prepared, sizeof prepared, SIZE_MAX, 16, 0));
    cr_assert_null(GC_calloc_do_explicitly_typed(&prepared, sizeof prepared));
}

static void count_call(void *object, void *count)
{
    (void)object;
    ++*(size_t *)count;
}

Test(next_interface, finalizers_can_be_run_a_few_at_a_time)
{
    static size_t count;
    GC_set_finalize_on_demand(1);
    for (size_t i = 0; i < COUNT; i++)
        GC_register_finalizer(GC_malloc(16), count_call, &count, NULL, NULL);
    collect();
    GC_set_interrupt_finalizers(7);
    cr_assert(GC_invoke_finalizers() == 7 && count == 7);
    GC_finalize_all();
    cr_assert(count == COUNT && GC_get_interrupt_finalizers() == 0);
}

Test(next_interface, finish_and_disable_ends_the_collection_under_way)
{
    setenv("GC_PAUSE_TIME_TARGET", "0", 1);
    GC_set_manual_vdb_allowed(1);
    cr_assert_eq(GC_get_actual_vdb(), GC_VDB_NONE);
    GC_enable_incremental();
    cr_assert_eq(GC_get_actual_vdb(), GC_VDB_MANUAL);
    cr_assert_eq(GC_get_supported_vdbs(), GC_VDB_MANUAL | GC_VDB_UFFDWP);
    GC_word number = GC_get_gc_no();
    GC_start_incremental_collection();
    cr_assert_eq(GC_get_gc_no(), number);
    GC_finish_and_disable();
    cr_assert(GC_get_gc_no() == number + 1 && GC_is_disabled());
}

Test(next_interface, marking_is_timed_once_measurement_starts)
{
    FILL(objects, GC_malloc(100000));
    GC_gcollect();
    cr_assert_eq(GC_get_avg_stopped_mark_time_ns(), 0);
    GC_start_performance_measurement();
    GC_gcollect();
    unsigned long ns = GC_get_avg_stopped_mark_time_ns();
    cr_assert(ns > 0 && GC_get_stopped_mark_total_time() == ns / 1000000);
    cr_assert_geq(GC_get_full_gc_total_time() * 1000000 + GC_get_full_gc_total_ns_frac(), ns);
}

static char *mapped_end;
static size_t bytes_by_type[GC_HEAP_SECTION_TYPE_WHOLE_SECT + 1];

static void note_mapping(void *begin, size_t bytes)
{
    cr_assert(!mapped_end || begin == mapped_end);
    mapped_end = (char *)begin + bytes;
}

static void note_section(void *begin, void *end, GC_heap_section_type type, void *unused)
{
    (void)unused;
    bytes_by_type[type] += (size_t)((char *)end - (char *)begin);
}

static void count_marks(struct GC_hblk_s *block, void *count)
{
    cr_assert_eq((uintptr_t)block % GC_get_hblk_size(), 0);
    cr_assert_null(GC_is_black_listed(block, GC_get_hblk_size()));
    *(size_t *)count += GC_count_set_marks_in_hblk(block);
}

static void count_free_run(struct GC_hblk_s *block, int list, void *count)
{
    cr_assert(list == 0 && !GC_base(block));
    ++*(size_t *)count;
}

static void *walk_heap(void *marks)
{
    size_t free_runs = 0;
    GC_apply_to_all_blocks(count_marks, marks);
    GC_iterate_free_hblks(count_free_run, &free_runs);
    GC_foreach_heap_section_inner(note_section, NULL);
    return (void *)free_runs;
}

Test(next_interface, the_heap_can_be_walked_by_blocks_and_sections)
{
    GC_set_on_os_get_mem(note_mapping);
    FILL(objects, GC_malloc(i % 2 ? 63 : 50000));
    GC_gcollect();
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_lt((char *)objects[i], mapped_end);
    size_t marks = 0;
    cr_assert(GC_call_with_reader_lock(walk_heap, &marks, 0));
    cr_assert_eq(marks, COUNT);
    cr_assert_eq(bytes_by_type[GC_HEAP_SECTION_TYPE_USED], GC_get_memory_use());
    size_t parts = 0;
    for (size_t type = 0; type < GC_HEAP_SECTION_TYPE_WHOLE_SECT; type++)
        parts += bytes_by_type[type];
    cr_assert_eq(parts, bytes_by_type[GC_HEAP_SECTION_TYPE_WHOLE_SECT]);
}

static void *reported;

static void report(void *pointer)
{
    reported = pointer;
}

Test(next_interface, failed_checks_go_to_the_procedures_that_were_set)
{
    GC_set_is_visible_print_proc(report);
    cr_assert_eq(GC_get_is_visible_print_proc(), report);
    void *leaf = GC_malloc_atomic(16);
    cr_assert(GC_is_visible(leaf) == leaf && reported == leaf);
    cr_assert_eq(GC_get_abort_func(), GC_on_abort);
    cr_assert(GC_size(leaf) > 16 && !GC_get_dont_add_byte_at_end());
}
