// The out-of-memory and warning callbacks.
#include "tests/api/cycles.h"
#include "tests/support/process.h"

#include <gc/gc_inline.h>
#include <tamis.h>

#include <setjmp.h>

#define LIMIT (16 * MIB)

// It is also what the callback gives out, even to GC_memalign.
static _Alignas(64) char warning[200];

static void note_warning(char *format, GC_word argument)
{
    snprintf(warning, sizeof warning, format, argument);
}

static void limit_heap(void)
{
    GC_INIT();
    GC_set_max_heap_size(LIMIT);
    GC_set_warn_proc(note_warning);
}

TestSuite(exhaustion, .init = limit_heap, .timeout = 60);

static slot objects[LIMIT / 1000];
static size_t requested;

// Returns how many objects fitted.
OUTLINE size_t fill_heap(void)
{
    size_t count = 0;
    while ((objects[count] = GC_malloc(1000)))
        count++;
    return count;
}

OUTLINE void empty_heap(void)
{
    drop(objects, LIMIT / 1000);
    scrub();
}

Test(exhaustion, a_full_heap_gives_null_and_a_warning_and_recovers)
{
    for (int round = 0; round < 3; round++, empty_heap()) {
        cr_assert_gt(fill_heap() * 1024, LIMIT / 10 * 9);
        cr_assert_eq(errno, ENOMEM);
        cr_assert_leq(GC_get_heap_size(), LIMIT);
        assert_contains(warning, "1000");
        cr_assert_null(GC_malloc_many(1000));
        void *list = &list;
        GC_generic_malloc_many(1024, GC_I_NORMAL, &list);
        cr_assert_null(list);
    }
}

static void *give_reserve(size_t bytes)
{
    requested = bytes;
    return warning;
}

Test(exhaustion, every_allocator_returns_what_the_callback_does)
{
    GC_set_oom_fn(give_reserve);
    cr_assert(GC_get_oom_fn() == give_reserve && GC_oom_fn == give_reserve);
    for (size_t i = 0; i < 3; i++) {
        volatile size_t bytes = (size_t[]){2 * LIMIT, SIZE_MAX / 2, SIZE_MAX}[i];
        void *volatile results[] = {
            GC_malloc(bytes),
            GC_malloc_atomic(bytes),
            GC_malloc_uncollectable(bytes),
            GC_memalign(64, bytes),
            GC_realloc(GC_malloc(10), bytes),
            GC_malloc_explicitly_typed(bytes, describe("-p")),
            GC_debug_malloc(bytes, GC_EXTRAS),
            GC_debug_realloc(GC_debug_malloc(10, GC_EXTRAS), bytes, GC_EXTRAS),
        };
        for (size_t each = 0; each < sizeof results / sizeof *results; each++)
            cr_assert_eq(results[each], warning, "allocator %zu", each);
        cr_assert_eq(requested, bytes);
    }
}

Test(exhaustion, a_resize_keeps_the_contents_whatever_the_callback_gives)
{
    char *old = GC_strdup("plain");
    char *old_debugging = GC_debug_strdup("debugging", GC_EXTRAS);
    cr_assert_null(GC_realloc(old, 2 * LIMIT));
    cr_assert_null(GC_debug_realloc(old_debugging, 2 * LIMIT, GC_EXTRAS));
    GC_set_oom_fn(give_reserve);
    cr_assert_eq(strcmp(GC_realloc(old, 2 * LIMIT), "plain"), 0);
    cr_assert_eq(strcmp(GC_debug_realloc(old_debugging, 2 * LIMIT, GC_EXTRAS), "debugging"), 0);
    cr_assert_eq(strcmp(tamis_resize(GC_strdup("slice"), 6, 2 * LIMIT, 0), "slice"), 0);
}

static jmp_buf escape;

static void *collect_allocate_and_leave(size_t bytes)
{
    empty_heap();
    GC_gcollect();
    CHECK(GC_malloc(bytes), "no memory after a collection");
    longjmp(escape, 1);
}

Test(exhaustion, the_callback_may_collect_allocate_and_leave_by_longjmp)
{
    static int escapes;
    GC_set_oom_fn(collect_allocate_and_leave);
    if (setjmp(escape))
        escapes++;
    if (escapes < 5)
        fill_heap();
    cr_assert_eq(escapes, 5);
    control();
}

Test(exhaustion, the_callback_may_leave_by_an_exception)
{
    struct outcome got = RUN(BUILT("api/throwing"));
    cr_assert_eq(got.status, 0, "%s", got.err);
}

static void *raise_limit(size_t bytes)
{
    GC_set_max_heap_size(0);
    return GC_malloc(bytes);
}

Test(exhaustion, the_callback_may_raise_the_limit)
{
    GC_set_oom_fn(raise_limit);
    cr_assert_not_null(GC_malloc(2 * LIMIT));
}

Test(exhaustion, retries_are_further_collections)
{
    // A pause that ran late would leave its collection unfinished, and so uncounted.
    GC_set_time_limit(GC_TIME_UNLIMITED);
    GC_word collections[2];
    for (size_t i = 0; i < 2; i++) {
        GC_set_max_retries(3 * i);
        GC_word before = GC_get_gc_no();
        cr_assert_null(GC_malloc(2 * LIMIT));
        collections[i] = GC_get_gc_no() - before;
    }
    cr_assert_eq(collections[1], collections[0] + 3);
}

static void do_nothing(void *object, void *data)
{
    (void)object, (void)data;
}

Test(exhaustion, memory_that_waits_for_finalizers_is_found)
{
    for (size_t i = 0; i < 200; i++) {
        void *object = GC_malloc_atomic(LIMIT / 8);
        cr_assert_not_null(object, "%zu", i);
        GC_register_finalizer(object, do_nothing, NULL, NULL, NULL);
    }
}
