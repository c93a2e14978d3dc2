// Steady programs stay in a steady heap, whichever way their objects go.
#include "gc/cycle/schedule.h"
#include "gc/heap/sweep.h"
#include "gc/heap/vacancies.h"
#include "tests/support/threads.h"

#include <criterion/criterion.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_typed.h>

TestSuite(reuse, .timeout = 120);

enum { BATCH = 50000 };

static void *batch[BATCH];

static void *free_batch(void *unused)
{
    for (size_t i = 0; i < BATCH; i++)
        GC_free(batch[i]);
    return unused;
}

Test(reuse, of_cells_that_another_thread_frees_while_collection_is_off)
{
    GC_disable();
    for (size_t round = 0; round < 100; round++) {
        for (size_t i = 0; i < BATCH; i++)
            batch[i] = GC_malloc(20 + round);
        join(start(free_batch, 0));
    }
    cr_assert_eq(GC_get_gc_no(), 0);
    cr_assert_lt(GC_get_heap_size(), 32 * MIB);
}

Test(reuse, of_a_heap_that_has_been_freed_by_hand_comes_before_it_grows)
{
    size_t first_size = 0, collections = 0;
    for (size_t round = 0; round < 6; round++) {
        for (size_t i = 0; i < BATCH; i++)
            *(size_t *)(batch[i] = GC_malloc(400)) = i;
        if (round == 0) {
            GC_gcollect();
            first_size = GC_get_heap_size();
            collections = GC_get_gc_no();
        }
        for (size_t i = 0; i < BATCH; i++)
            cr_assert_eq(*(size_t *)batch[i], i);
        free_batch(NULL);
    }
    cr_assert_lt(GC_get_heap_size(), first_size + first_size / 8);
    cr_assert_eq(GC_get_gc_no(), collections);
}

Test(reuse, of_typed_cells_that_are_freed_while_collection_is_off)
{
    GC_descr descriptor = GC_make_descriptor(&(GC_word){1}, 1);
    GC_disable();
    for (size_t round = 0; round < 100; round++) {
        for (size_t i = 0; i < BATCH; i++)
            batch[i] = GC_malloc_explicitly_typed(20 + round, descriptor);
        free_batch(NULL);
        cr_assert_null(GC_base(batch[0]));
    }
    cr_assert_lt(GC_get_heap_size(), 32 * MIB);
}

Test(reuse, of_a_few_freed_cells_at_the_limit_while_collection_is_off)
{
    enum { FREED = 1000 }; // Too many for the thread's bin, and too few to be worth a sweep.
    GC_set_max_heap_size(16 * MIB);
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_disable();
    for (size_t i = 0; i < BATCH && (batch[i] = GC_malloc(500)); i++)
        continue;
    cr_assert_null(batch[BATCH - 1]);
    for (size_t i = 0; i < FREED; i++)
        GC_free(batch[i * 3]);
    for (size_t i = 0; i < FREED; i++)
        cr_assert_not_null(GC_malloc(500), "only %zu cells were found", i);
}

// The new object is unmarked, and its cell reaches into pages that the sweep has yet to visit.
Test(reuse, of_a_long_cell_during_a_sweep_keeps_all_of_its_pages)
{
    enum { LIVE = 16000, BYTES = 9000 };
    setenv("GC_MARKERS", "1", 1);
    for (size_t i = 0; i < LIVE; i++)
        batch[i] = GC_malloc_atomic(BYTES);
    for (GC_word end = GC_get_gc_no() + 2; GC_get_gc_no() < end;)
        GC_reachable_here(GC_malloc_atomic(BYTES));

    void *last = batch[LIVE - 1];
    GC_free(last);
    cr_assert_eq(GC_malloc_atomic(BYTES), last);
    cr_assert(tam_sweeping);
    memset(last, 1, BYTES);
    GC_get_memory_use(); // Which finishes the sweep.

    for (char *byte = last; byte < (char *)last + BYTES; byte++)
        cr_assert(GC_is_heap_ptr(byte), "a page of a live object was freed");
}

// Replaces kept objects at random among four times as much garbage. Returns the heap's size as a
// percentage of what is kept.
static size_t churn_sizes(size_t count, size_t least_bytes, size_t most_bytes)
{
    setenv("GC_PAUSE_TIME_TARGET", "none", 1); // Or the heap's size would depend on timing.
    uint64_t random = 1;
    for (size_t i = 0; i < 40 * count; i++) {
        size_t bytes = least_bytes + tam_random(&random) % (most_bytes - least_bytes);
        size_t *object = GC_malloc_atomic(bytes);
        object[0] = object[bytes / sizeof *object - 1] = bytes;
        if (i % 5 == 0)
            batch[tam_random(&random) % count] = object;
    }
    size_t kept_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t *object = batch[i];
        cr_assert(!object || object[object[0] / sizeof *object - 1] == object[0]);
        kept_bytes += object ? object[0] : 0;
    }
    return GC_get_heap_size() * 100 / kept_bytes;
}

// With this divisor, what is over is mostly holes and little of it budget.
enum { THRIFTY_DIVISOR = 6 };

Test(reuse, of_holes_among_long_cells_of_many_sizes)
{
    GC_set_free_space_divisor(THRIFTY_DIVISOR);
    cr_assert_lt(churn_sizes(BATCH, 200, 3000), 165);
}

Test(reuse, of_holes_among_cells_of_over_a_page)
{
    GC_set_free_space_divisor(THRIFTY_DIVISOR);
    cr_assert_lt(churn_sizes(BATCH / 3, 1000, 10000), 175);
}

// By default the budget may be another sixth of what the cells and their holes take.
Test(reuse, of_holes_bounds_a_heap_of_long_cells_by_default)
{
    cr_assert_lt(churn_sizes(BATCH, 200, 3000), 190);
}

Test(reuse, of_holes_bounds_a_heap_of_cells_of_over_a_page_by_default)
{
    cr_assert_lt(churn_sizes(BATCH / 3, 1000, 10000), 205);
}

// As they are when idle threads hold the share of the budget that runs may have.
Test(reuse, of_holes_by_cells_of_over_a_page_when_claims_are_at_their_least)
{
    enum { BYTES = 5000, KEPT = 1000, WANTED = 100 };
    GC_disable();
    for (size_t i = 0; i < 3 * KEPT; i++)
        batch[i / 3] = GC_malloc_atomic(BYTES);
    GC_enable();
    GC_gcollect();
    GC_disable();
    size_t vacant_bytes = tam_vacant_bytes;
    cr_assert_gt(vacant_bytes, KEPT * BYTES / 2);
    tam_schedule.pacer.budget = TAM_PAGE;
    for (size_t i = 0; i < WANTED; i++)
        GC_reachable_here(GC_malloc_atomic(BYTES));
    cr_assert_gt(vacant_bytes - tam_vacant_bytes, WANTED * BYTES / 2);
    cr_assert_lt(vacant_bytes - tam_vacant_bytes, WANTED * BYTES * 4);
}

// Texts of up to 8 KiB, most of them short. The survivors would come to lie on every page.
Test(reuse, of_holes_leaves_room_for_long_cells_under_a_limit_of_twice_what_is_alive)
{
    GC_INIT();
    GC_set_max_heap_size(8 * MIB);
    uint64_t random = 1;
    for (size_t i = 0; i < 2000000; i++) {
        size_t bytes = 8 + tam_random(&random) % 56;
        while (tam_random(&random) % 3 == 0 && bytes < 4000)
            bytes *= 2;
        size_t *text = GC_malloc_atomic(bytes);
        CHECK(text, "no room for %zu bytes beside %zu", bytes, GC_get_memory_use());
        *text = bytes;
        if (i % 16 == 0)
            batch[tam_random(&random) % BATCH] = text;
    }
    size_t kept_bytes = 0;
    for (size_t i = 0; i < BATCH; i++) {
        cr_assert(!batch[i] || GC_size(batch[i]) > *(size_t *)batch[i]);
        kept_bytes += GC_size(batch[i]);
    }
    cr_assert_gt(kept_bytes, 3 * MIB);
}

// The first kind would have every page before the first collection.
Test(reuse, of_pages_leaves_some_for_another_kind_under_a_limit)
{
    GC_INIT();
    GC_set_max_heap_size(3 * MIB);
    cr_assert(GC_expand_hp(3 * MIB - GC_get_heap_size()));
    for (size_t i = 0; i < 200000; i++) {
        void *object = GC_malloc(40);
        if (i % 20 == 0)
            batch[i / 20] = object;
    }
    cr_assert_not_null(GC_malloc_atomic(MIB / 2));
}

static void count(void *object, void *counter)
{
    (void)object;
    ++*(size_t *)counter;
}

Test(reuse, of_objects_that_wait_to_be_disclaimed)
{
    static size_t finalized;
    static const struct GC_finalizer_closure closure = {count, &finalized};
    GC_init_finalized_malloc();
    for (size_t i = 0; i < 10000; i++)
        cr_assert_not_null(GC_finalized_malloc(50000, &closure));
    cr_assert_gt(finalized, 9000);
    cr_assert_lt(GC_get_heap_size(), 32 * MIB);
}

Test(reuse, of_objects_that_wait_to_be_finalized)
{
    static size_t finalized;
    for (size_t i = 0; i < 10000; i++)
        GC_register_finalizer(GC_malloc(50000), count, &finalized, NULL, NULL);
    cr_assert_gt(finalized, 9000);
    cr_assert_lt(GC_get_heap_size(), 32 * MIB);
}

// Half of the heap is alive, and a quarter waits for finalizers.
Test(reuse, is_not_put_off_for_the_sake_of_objects_that_wait_to_be_finalized)
{
    enum { OWNERS = 256, BYTES = 100000 };
    static size_t finalized;
    GC_disable();
    for (size_t i = 0; i < OWNERS; i++) {
        batch[i] = GC_malloc(2 * (size_t)BYTES);
        GC_reachable_here(GC_malloc(BYTES));
        void **owner = GC_malloc(sizeof *owner);
        *owner = GC_malloc(BYTES);
        GC_register_finalizer(owner, count, &finalized, NULL, NULL);
    }
    GC_enable();
    GC_gcollect();
    cr_assert_gt(finalized, OWNERS * 9 / 10);
    size_t earned = tam_schedule.pacer.earned;
    GC_gcollect();
    cr_assert_float_eq((double)earned / (double)tam_schedule.pacer.earned, 1, 0.2);
}

// A collection that was put off has left a backlog, which must shrink and not feed on itself.
Test(reuse, of_chains_of_objects_that_wait_to_be_finalized_in_order)
{
    enum { CHAINS = 30000, BACKLOG = 500, LINKS = 12 };
    static size_t finalized;
    GC_disable();
    for (size_t i = 0; i < CHAINS; i++) {
        if (i == BACKLOG)
            GC_enable();
        void **chain = NULL;
        for (size_t link = 0; link < LINKS; link++) {
            void **head = GC_malloc(500);
            *head = (void *)chain;
            GC_register_finalizer((void *)(chain = head), count, &finalized, NULL, NULL);
        }
    }
    cr_assert_gt(finalized, CHAINS * LINKS * 9 / 10);
    cr_assert_lt(GC_get_heap_size(), 32 * MIB);
}

static void *allocate_a_little(void *number)
{
    batch[(size_t)number] = GC_malloc(1);
    return GC_malloc_atomic(1);
}

Test(reuse, of_the_pages_that_brief_threads_have_barely_used)
{
    enum { THREADS = 6000 };
    for (intptr_t i = 0; i < THREADS; i++)
        join(start(allocate_a_little, i));
    cr_assert_lt(GC_get_heap_size(), 20 * MIB);
    for (size_t i = 0; i < THREADS; i++)
        cr_assert_eq(GC_base(batch[i]), batch[i]);
}

Test(reuse, cannot_come_while_collection_is_off_so_a_large_heap_is_filled_ahead)
{
    setenv("GC_MARKERS", "2", 1);
    GC_disable();
    while (tam_load_relaxed(tam_footprint.resident) < tam_footprint.used + TAM_CHUNK_BYTES) {
        cr_assert_lt(tam_footprint.used, 256 * MIB, "no memory was filled ahead");
        for (size_t i = 0; i < 1000; i++)
            GC_reachable_here(GC_malloc(100));
        usleep(1000);
    }
    cr_assert_geq(tam_footprint.resident, 32 * MIB);
}

Test(reuse, of_a_large_object_s_spare_room_gives_zeros)
{
    size_t bytes = MIB;
    char *object = GC_malloc(bytes);
    for (size_t step = 0; step < 2000; step++) {
        batch[step] = GC_malloc(10000); // In the way of growth.
        size_t next = step % 50 == 49 ? bytes - 20000 : bytes + 1000;
        object[bytes - 1] = 1;
        object = GC_realloc(object, next);
        for (size_t i = bytes; i < next; i++)
            cr_assert_eq(object[i], 0, "step %zu", step);
        cr_assert(next < bytes || object[bytes - 1] == 1);
        bytes = next;
    }
}

Test(reuse, of_a_freed_large_object_is_safe_from_the_links_that_it_held)
{
    void **holder = GC_malloc_atomic(MIB);
    struct batch *targets = batch_new("targets", HELD);
    for (size_t i = 0; i < HELD; i++)
        GC_general_register_disappearing_link(&holder[i * 1000], batch_object(targets, i));
    GC_free(holder);
    unsigned char *tenant = memset(GC_malloc_atomic(MIB), 7, MIB);
    cr_assert_eq((void *)tenant, (void *)holder);
    check_reclaimed(targets);
    cr_assert_null(memchr(tenant, 0, MIB));
}

Test(reuse, of_an_earlier_peak_ends_without_being_asked)
{
    for (size_t i = 0; i < 1000; i++)
        batch[i] = GC_malloc_atomic(200000);
    cr_assert_gt(GC_get_heap_size(), 190 * MIB);
    drop((slot *)batch, 1000);
    for (size_t i = 0; i < 500000; i++)
        cr_assert_not_null(GC_malloc_atomic(200000));
    cr_assert_lt(GC_get_heap_size(), 32 * MIB);
}
