// Threads that have gone idle keep little of the heap from the others.
#include "gc/alloc/bins.h"
#include "gc/alloc/ledger.h"
#include "gc/heap/pages.h"
#include "tests/support/threads.h"

#include <criterion/criterion.h>
#include <semaphore.h>

TestSuite(idle_threads, .timeout = 120);

enum { MOST_THREADS = 1000 };

static sem_t has_worked;
static void (*work)(size_t number);
static size_t *kept[MOST_THREADS];

static void *work_and_rest(void *number)
{
    kept[(size_t)number] = GC_malloc(sizeof(size_t));
    CHECK(kept[(size_t)number], "thread %zu found no room", (size_t)number);
    *kept[(size_t)number] = (size_t)number;
    work((size_t)number);
    sem_post(&has_worked);
    meet();
    work((size_t)number);
    return NULL;
}

// The threads work one after another. Returns the heap's size once all are idle. Then all work
// again.
static size_t heap_beside_idle(size_t count, void (*function)(size_t number))
{
    static pthread_t threads[MOST_THREADS];
    work = function;
    sem_init(&has_worked, 0, 0);
    expect_threads((unsigned)count + 1);
    for (size_t i = 0; i < count; i++) {
        threads[i] = start(work_and_rest, (intptr_t)i);
        while (sem_wait(&has_worked) != 0)
            continue;
    }
    size_t heap_bytes = GC_get_heap_size();
    meet();
    for (size_t i = 0; i < count; i++) {
        join(threads[i]);
        cr_assert(GC_base(kept[i]) == kept[i] && *kept[i] == i);
    }
    return heap_bytes;
}

// Fills a bin of each size, which is about 4 MiB if the thread has earned that.
static void fill_bins(size_t number)
{
    for (size_t bytes = 32; bytes < 10000; bytes += bytes < 512 ? 16 : bytes / 8) {
        size_t **list = NULL;
        for (size_t total = 0; total < 60000; total += bytes) {
            size_t **cell = GC_malloc(bytes - 1);
            CHECK(cell && !cell[1], "thread %zu got %p for %zu bytes", number, (void *)cell, bytes);
            cell[0] = (size_t *)list;
            cell[1] = (size_t *)(number + 1);
            list = cell;
        }
        for (size_t **next; list; list = next) {
            CHECK(list[1] == (size_t *)(number + 1), "a cell was given out twice");
            next = (size_t **)list[0];
            GC_free((void *)list);
        }
    }
}

static void reuse_and_fill_bins(size_t number)
{
    for (size_t i = 0; i < 1000; i++)
        GC_free(GC_malloc_atomic(9000));
    fill_bins(number);
}

Test(idle_threads, keep_few_freed_cells_unless_they_have_reused_some)
{
    GC_disable();
    cr_assert_lt(heap_beside_idle(40, fill_bins), 64 * MIB);
}

Test(idle_threads, lose_the_cells_that_they_have_freed)
{
    cr_assert_lt(heap_beside_idle(100, reuse_and_fill_bins), 48 * MIB);
}

Test(idle_threads, lose_all_of_those_before_an_allocation_fails)
{
    GC_set_max_heap_size(6 * MIB);
    cr_assert_leq(heap_beside_idle(12, reuse_and_fill_bins), 6 * MIB);
}

static void *fill_bins_and_wait(void *in_edit)
{
    reuse_and_fill_bins(0);
    void *cell = tam_binned_cell(tam_my_cache, TAM_KIND_SCANNED, 2);
    tam_my_cache->editing = in_edit ? cell : NULL;
    meet();
    meet();
    CHECK(cell && (tam_binned_cell(tam_my_cache, TAM_KIND_SCANNED, 2) == cell) == !!in_edit,
          "the wrong bins were taken");
    tam_edit_finish(tam_my_cache);
    return NULL;
}

Test(idle_threads, keep_only_the_bin_that_they_are_using_if_a_collection_is_asked_for)
{
    GC_set_disable_automatic_collection(true);
    GC_set_min_bytes_allocd(4 * MIB); // Or a sweep would reuse what overflows the bins.
    expect_threads(2);
    for (intptr_t in_edit = 0; in_edit < 2; in_edit++) {
        pthread_t thread = start(fill_bins_and_wait, in_edit);
        meet();
        cr_assert_gt(tam_footprint.used, 3 * MIB);
        GC_gcollect();
        cr_assert_lt(tam_footprint.used, MIB);
        meet();
        join(thread);
    }
}

static size_t refund_for_bins(bool freed_before_collection)
{
    reuse_and_fill_bins(0);
    TAM_LOCK_SCOPE();
    TAM_HEAP_LOCK_SCOPE();
    tam_bins_give_up(tam_my_cache);
    GC_gc_no += freed_before_collection;
    size_t before = tam_ledger.dropped;
    tam_bins_drop_cells(SIZE_MAX);
    return tam_ledger.dropped - before;
}

Test(idle_threads, have_their_cells_refunded_only_to_the_budget_that_paid)
{
    GC_disable();
    cr_assert_gt(refund_for_bins(false), 2 * MIB);
    cr_assert_eq(refund_for_bins(true), 0);
}

static void allocate_many_sizes(size_t number)
{
    uint64_t random = number;
    size_t *last = NULL;
    for (size_t i = 0; i < 1500; i++) {
        size_t bytes = 8 + tam_random(&random) % (64U << tam_random(&random) % 8);
        size_t *object = i % 2 ? GC_malloc(bytes) : GC_malloc_atomic(bytes);
        CHECK(object, "thread %zu found no room for %zu bytes", number, bytes);
        CHECK(!last || *last == number, "a cell was given out twice");
        *(last = object) = number;
    }
}

// With pages of their own they would need twice as much.
Test(idle_threads, leave_room_under_a_limit_however_many_they_are)
{
    GC_set_max_heap_size(8 * MIB);
    cr_assert_leq(heap_beside_idle(MOST_THREADS / 2, allocate_many_sizes), 8 * MIB);
}

static void allocate_a_little(size_t number)
{
    (void)number;
    CHECK(GC_malloc_atomic(1) && GC_malloc_atomic(300), "no room");
    GC_free(GC_memalign(64, 1));
}

Test(idle_threads, hold_no_pages_if_they_have_allocated_little)
{
    cr_assert_lt(heap_beside_idle(MOST_THREADS, allocate_a_little), 2 * MIB);
}

static void *outgrow_the_commons(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < 100; i++)
        CHECK(GC_malloc(100), "no room");
    return (void *)(uintptr_t)(tam_my_cache->common_bytes > 0);
}

Test(idle_threads, seldom_start_in_the_commons_if_all_outgrow_them)
{
    size_t sharers = 0;
    for (size_t i = 0; i < MOST_THREADS; i++)
        sharers += (size_t)join(start(outgrow_the_commons, 0));
    cr_assert(sharers > 0 && sharers < MOST_THREADS / 8, "%zu", sharers);
}

static void *free_one(void *unused)
{
    GC_free(GC_malloc(1));
    return unused;
}

Test(idle_threads, leave_no_bins_behind_once_they_are_dead)
{
    for (size_t i = 0; i < 200; i++) {
        join(start(free_one, 0));
        cr_assert_not(tam_bins_have_cells_to_drop());
    }
    cr_assert_lt(tam_cache_count, 100, "the dead were not reaped");
}

static int is_over;

static void *free_and_reuse(void *number)
{
    enum { SLOTS = 8 };
    void **slots[SLOTS] = {0};
    for (size_t i = 0; !__atomic_load_n(&is_over, __ATOMIC_RELAXED); i++) {
        void ***slot = &slots[i % SLOTS];
        CHECK(!*slot || (*slot)[1] == number, "a cell was given out twice");
        GC_free((void *)*slot);
        *slot = GC_malloc(i % 3 ? 40 : 400);
        CHECK(!(*slot)[0] && !(*slot)[1], "a new object is not cleared");
        (*slot)[1] = number;
    }
    return NULL;
}

// Each collection that is asked for takes their bins, wherever they are stopped.
Test(idle_threads, may_turn_out_to_be_using_their_bins)
{
    enum { THREADS = 4 };
    setenv("TAMIS_TEST_DELAYS", "1", 1);
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        threads[i] = start(free_and_reuse, i + 1);
    for (size_t i = 0; i < 1000; i++) {
        GC_gcollect();
        usleep(i % 4 * 200);
    }
    __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
    for (size_t i = 0; i < THREADS; i++)
        join(threads[i]);
    cr_assert_lt(GC_get_heap_size(), 16 * MIB);
}
