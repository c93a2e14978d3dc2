// What a young collection scans again of the old heap.
#include "gc/mark/tasks.h"
#include "tests/concurrent/tracking.h"
#include "tests/support/batch.h"

#include <criterion/criterion.h>
#include <tamis.h>

enum { OLD_PAGES = 4096, CELL_BYTES = 64 };

static void *volatile old_list;
static size_t rescanned;

static void count_rescan(size_t page)
{
    (void)page;
    rescanned++;
}

// Returns whether it was young.
static bool collect_automatically(void)
{
    struct tamis_stats before, after;
    tamis_get_stats(&before);
    rescanned = 0;
    for (GC_word number = GC_get_gc_no(); GC_get_gc_no() == number;)
        GC_reachable_here(GC_malloc(200));
    tamis_get_stats(&after);
    return after.young_collections > before.young_collections;
}

static void build_old_heap(void)
{
    if (!kernel_tracks_writes())
        cr_skip_test("the kernel does not track writes here");
    setenv("TAMIS_YOUNG", "always", 1);
    setenv("GC_PAUSE_TIME_TARGET", "none", 1);
    setenv("GC_MARKERS", "1", 1);
    for (size_t i = 0; i < OLD_PAGES * TAM_PAGE / CELL_BYTES; i++) {
        void **cell = GC_malloc(CELL_BYTES - 1);
        *cell = old_list;
        old_list = cell;
    }
    GC_gcollect();
    tam_on_rescan = count_rescan;
}

static void write_old_heap(void)
{
    for (void *volatile *cell = old_list; cell; cell = *cell)
        cell[1] = NULL;
}

TestSuite(old_pages, .init = build_old_heap, .timeout = 120);

Test(old_pages, and_those_full_of_new_objects_are_skipped_from_the_start_of_a_series)
{
    do
        write_old_heap();
    while (collect_automatically());
    cr_assert(collect_automatically());
    cr_assert_lt(rescanned, OLD_PAGES / 16);
}

Test(old_pages, are_scanned_again_once_they_are_written)
{
    collect_automatically();
    write_old_heap();
    cr_assert(collect_automatically());
    cr_assert_geq(rescanned, OLD_PAGES);
}
