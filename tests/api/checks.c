// Pointer checks, and dumps.
#include "tests/api/cycles.h"
#include "tests/support/process.h"

#include <gc/gc_inline.h>

#include <signal.h>

TestSuite(checks, .timeout = 60);

static void *in_data;
static void *volatile blamed;

static void blame(void *pointer)
{
    blamed = pointer;
}

static void blame_first(void *pointer, void *other)
{
    (void)other;
    blamed = pointer;
}

#define PASSES(check, pointer, ...)                                                                \
    (blamed = NULL, check(pointer, ##__VA_ARGS__) == (pointer) && !blamed)
#define FAILS(check, pointer, ...)                                                                 \
    (blamed = NULL, check(pointer, ##__VA_ARGS__) == (pointer) && blamed == (pointer))

Test(checks, same_obj_accepts_one_object_or_none)
{
    GC_same_obj_print_proc = blame_first;
    for (size_t bytes = 32; bytes < MIB; bytes *= 8) {
        char *object = GC_malloc(bytes), *other = GC_malloc(bytes);
        cr_assert(PASSES(GC_same_obj, object + bytes, object));
        cr_assert(FAILS(GC_same_obj, other, object));
        cr_assert(FAILS(GC_same_obj, object + GC_size(object), object));
        cr_assert(FAILS(GC_same_obj, object, &in_data) && FAILS(GC_same_obj, &in_data, object));
        cr_assert(PASSES(GC_same_obj, &in_data, &bytes));
    }
}

Test(checks, increments_are_checked)
{
    GC_same_obj_print_proc = blame_first;
    char *object = GC_malloc(32);
    void *pointer = object;
    cr_assert(GC_pre_incr(&pointer, 24) == object + 24 && pointer == object + 24);
    cr_assert(GC_post_incr(&pointer, -8) == object + 24 && pointer == object + 16);
    cr_assert_null(blamed);
    GC_post_incr(&pointer, 100);
    cr_assert_eq(blamed, pointer);
}

Test(checks, is_valid_displacement_knows_the_registered_offsets)
{
    GC_set_all_interior_pointers(0);
    GC_is_valid_displacement_print_proc = blame;
    GC_register_displacement(3);
    char *object = GC_malloc(64);
    cr_assert(PASSES(GC_is_valid_displacement, object));
    cr_assert(PASSES(GC_is_valid_displacement, object + 3));
    cr_assert(PASSES(GC_is_valid_displacement, &in_data));
    cr_assert(FAILS(GC_is_valid_displacement, object + 4));
}

Test(checks, is_visible_refuses_what_is_never_scanned)
{
    GC_is_visible_print_proc = blame;
    cr_assert(PASSES(GC_is_visible, &in_data));
    void **scanned = GC_malloc(64), **pointer_free = GC_malloc_atomic(64);
    cr_assert(PASSES(GC_is_visible, &scanned) && PASSES(GC_is_visible, scanned + 7));
    cr_assert(FAILS(GC_is_visible, (char *)scanned + 1) && FAILS(GC_is_visible, pointer_free));
    GC_debug_ptr_store_and_dirty(pointer_free + 1, scanned);
    cr_assert(blamed == pointer_free + 1 && pointer_free[1] == scanned);
    GC_ptr_store_and_dirty(scanned, pointer_free);
    GC_debug_change_stubborn(scanned);
    GC_debug_end_stubborn_change(scanned);
    cr_assert_eq(*scanned, pointer_free);
}

static void fail_same_obj(void)
{
    printf("GC_same_obj");
    fflush(stdout);
    GC_same_obj(GC_malloc(1), GC_malloc(1));
}

static void fail_is_visible(void)
{
    printf("GC_is_visible");
    fflush(stdout);
    GC_is_visible(GC_malloc_atomic(8));
}

static void fail_is_valid_displacement(void)
{
    printf("GC_is_valid_displacement");
    fflush(stdout);
    GC_set_all_interior_pointers(0);
    GC_is_valid_displacement((char *)GC_malloc(8) + 1);
}

Test(checks, by_default_a_failure_ends_the_process)
{
    void (*const failures[])(void) = {fail_same_obj, fail_is_visible, fail_is_valid_displacement};
    for (size_t i = 0; i < 3; i++) {
        struct outcome got = run_function(failures[i]);
        cr_assert_eq(got.status, 128 + SIGABRT);
        assert_contains(got.err, got.out);
    }
}

static void ignore(void *object, void *data)
{
    (void)object, (void)data;
}

// Writes to standard error the lines that the dumps should have.
static void dump_everything(void)
{
    GC_dump_named("too early");
    GC_dump_regions();
    GC_dump_finalization();
    GC_print_free_list(GC_I_NORMAL, 2);

    void *object = GC_malloc_atomic(20000), *freed = GC_malloc(20);
    GC_register_finalizer(object, ignore, freed, NULL, NULL);
    GC_register_long_link(&in_data, object);
    GC_free(freed);
    GC_dump();
    GC_dump_regions();
    GC_dump_finalization();
    GC_print_free_list(GC_I_NORMAL, 2);
    fprintf(stderr, "dump: too early\nKind 0: 1 objects of 20480 bytes\nlong links: 1\n");
    fprintf(stderr, "Pages %p to\nkind 0, 1 objects\nFree cell at %p\n", object, GC_malloc(20));
    fprintf(stderr, "Long link at %p to %p\nFinalizer for %p\n", (void *)&in_data, object, object);
}

Test(checks, dumps_show_the_objects_and_tables)
{
    struct outcome got = run_function(dump_everything);
    cr_assert_eq(got.status, 0, "%s", got.err);
    for (char *line = strtok(got.err, "\n"); line; line = strtok(NULL, "\n"))
        assert_contains(got.out, line);
}
