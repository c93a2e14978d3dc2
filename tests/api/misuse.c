// Mistakes that get a message.
#include "tests/api/cycles.h"
#include "tests/support/process.h"

#include <gc/gc_gcj.h>
#include <gc/gc_mark.h>

#include <signal.h>

TestSuite(misuse, .timeout = 60);

static size_t bytes;
static char foreign[64];

static void free_twice(void)
{
    void *neighbour = GC_malloc(bytes), *object = GC_malloc(bytes);
    printf("GC_free(%p) ignored: the object has already been freed", object);
    GC_free(object);
    GC_free(object);
    void *first = GC_malloc(bytes), *second = GC_malloc(bytes);
    CHECK(first != second && first != neighbour && second != neighbour, "a cell was given twice");
}

static void free_interior(void)
{
    char *object = GC_malloc(bytes);
    printf("GC_free(%p) ignored: it points into the object at %p", object + 16, object);
    GC_free(object + 16);
    CHECK(GC_base(object) == object, "the object was freed");
}

static void free_foreign(void)
{
    printf("GC_free(%p) ignored: the collector did not allocate it", foreign);
    GC_free(foreign);
}

static void resize_interior(void)
{
    char *object = GC_malloc(bytes);
    printf("GC_realloc(%p) ignored: it points into the object at %p", object + 1, object);
    CHECK(!GC_realloc(object + 1, 1000) && errno == EINVAL, "it was resized");
}

static void resize_freed(void)
{
    char *object = GC_malloc(bytes);
    printf("GC_realloc(%p) ignored: the object has already been freed", object);
    GC_free(object);
    CHECK(!GC_realloc(object, 1000), "it was resized");
}

static void resize_foreign(void)
{
    printf("GC_realloc(%p) ignored: the collector did not allocate it", foreign);
    CHECK(!GC_realloc(foreign, 1000), "it was resized");
}

static void debug_free_twice(void)
{
    char *object = GC_debug_malloc(bytes, GC_EXTRAS);
    printf("GC_debug_free(%p) ignored: the object has already been freed", object);
    GC_debug_free(object);
    GC_debug_free(object);
}

static void debug_free_interior(void)
{
    char *object = GC_debug_malloc(bytes, GC_EXTRAS);
    printf("GC_debug_free(%p) ignored: the contents of that object start at %p", object + 8,
           object);
    GC_debug_free(object + 8);
}

static void debug_resize_foreign(void)
{
    printf("GC_debug_realloc(%p) ignored: the collector did not allocate it", foreign);
    CHECK(!GC_debug_realloc(foreign, 1000, GC_EXTRAS), "it was resized");
}

static void plain_free_of_debugging_object(void)
{
    char *object = GC_debug_malloc(bytes, GC_EXTRAS);
    printf("GC_free(%p) ignored: it points into the object at %p", object, GC_base(object));
    GC_free(object);
}

Test(misuse, a_bad_free_or_resize_is_named_and_ignored)
{
    void (*const mistakes[])(void) = {
        free_twice,           free_interior,
        free_foreign,         resize_interior,
        resize_freed,         resize_foreign,
        debug_free_twice,     debug_free_interior,
        debug_resize_foreign, plain_free_of_debugging_object,
    };
    for (bytes = 40; bytes < MIB; bytes *= 30) {
        for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
            struct outcome got = run_function(mistakes[i]);
            cr_assert_eq(got.status, 0, "%s", got.err);
            assert_contains(got.err, got.out);
            cr_assert_eq(occurrences(got.err, "\n"), 1, "%s", got.err);
        }
    }
}

static void unknown_kind(void)
{
    GC_noop1((GC_word)GC_generic_malloc(16, 99));
}

static void misaligned_link(void)
{
    GC_general_register_disappearing_link((void **)((char *)GC_malloc(32) + 1), GC_malloc(1));
}

static void huge_displacement(void)
{
    GC_register_displacement(4096);
}

static void gcj_without_init(void)
{
    GC_noop1((GC_word)GC_gcj_malloc(16, foreign));
}

static void too_many_kinds(void)
{
    for (int i = 0; i < 1000; i++)
        GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
}

Test(misuse, what_cannot_go_on_ends_the_process_with_the_cause)
{
    const struct {
        void (*mistake)(void);
        const char *cause;
    } cases[] = {{unknown_kind, "kind 99"},
                 {misaligned_link, "aligned"},
                 {huge_displacement, "4096"},
                 {gcj_without_init, "GC_init_gcj_malloc"},
                 {too_many_kinds, "kinds"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome got = run_function(cases[i].mistake);
        cr_assert_eq(got.status, 128 + SIGABRT, "%s: status %d", cases[i].cause, got.status);
        assert_contains(got.err, cases[i].cause);
    }
}

static void leave_with_message(const char *message)
{
    dprintf(STDOUT_FILENO, "%s", message);
    _exit(3);
}

static void fail_with_own_abort_function(void)
{
    GC_set_abort_func(leave_with_message);
    CHECK(GC_get_abort_func() == leave_with_message, "the getter disagrees");
    unknown_kind();
}

Test(misuse, the_abort_function_gets_the_cause)
{
    struct outcome got = run_function(fail_with_own_abort_function);
    cr_assert_eq(got.status, 3);
    assert_contains(got.out, "kind 99");
    got = run_function(GC_abort_on_oom);
    cr_assert_neq(got.status, 0);
    assert_contains(got.err, "out of memory");
}
