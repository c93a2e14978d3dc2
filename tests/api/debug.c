// The debugging allocators, and leak finding.
#define GC_DEBUG
#define GC_REQUIRE_WCSDUP
#include "tests/api/cycles.h"
#include "tests/support/process.h"

#include <gc/gc_inline.h>
#include <gc/gc_mark.h>

#include <wchar.h>

TestSuite(debug, .timeout = 60);

static slot objects[COUNT];

static const char *errors_of(void (*function)(void))
{
    struct outcome got = run_function(function);
    cr_assert_eq(got.status, 0, "%s", got.err);
    return got.err;
}

Test(debug, each_allocator_gives_its_kind)
{
    void *(*const pairs[][2])() = {
        {GC_debug_malloc, GC_malloc},
        {GC_debug_malloc_ignore_off_page, GC_malloc},
        {GC_debug_malloc_stubborn, GC_malloc},
        {GC_debug_malloc_atomic, GC_malloc_atomic},
        {GC_debug_malloc_atomic_ignore_off_page, GC_malloc_atomic},
        {GC_debug_malloc_uncollectable, GC_malloc_uncollectable},
        {GC_debug_malloc_atomic_uncollectable, GC_malloc_atomic_uncollectable},
    };
    cr_assert_eq(GC_debug_header_size, GC_get_debug_header_size());
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        int kind = GC_get_kind_and_size(pairs[i][1]((size_t)1), NULL);
        void *made[] = {pairs[i][0]((size_t)8, GC_EXTRAS),
                        GC_REALLOC(pairs[i][0]((size_t)8, GC_EXTRAS), 20000),
                        GC_GENERIC_OR_SPECIAL_MALLOC(8, kind)};
        for (size_t each = 0; each < 3; each++) {
            cr_assert_eq(GC_USR_PTR_FROM_BASE(GC_base(made[each])), made[each]);
            cr_assert_eq(GC_get_kind_and_size(GC_base(made[each]), NULL), kind);
            cr_assert_eq((uintptr_t)made[each] % 16, 0);
        }
    }
    FILL(objects, GC_debug_realloc_replacement(GC_debug_malloc_replacement(8), 24));
    check_words(objects, "ppp");
}

static void use_correctly(void)
{
    CHECK(!strcmp(GC_STRDUP("sieve"), "sieve") && !strcmp(GC_STRNDUP("sieve", 2), "si") &&
              !wcscmp(GC_WCSDUP(L"sieve"), L"sieve") && !GC_STRDUP(NULL),
          "a string was not copied");
    GC_FREE(NULL);
    GC_FREE(GC_REALLOC(GC_memalign(64, 10), 100));
    FOR_EACH_SIZE (bytes) {
        char *object = memset(GC_MALLOC(bytes), 7, bytes);
        object = GC_REALLOC(object, 2 * bytes + 1);
        CHECK(is_filled(object, bytes, 7) && is_filled(object + bytes, bytes + 1, 0), "%zu", bytes);
        CHECK(!GC_REALLOC(object, 0), "resizing to nothing gave an object");
    }
    // Plain objects take over the cells of debugging ones, without clearing them.
    for (size_t i = 0; i < 400000; i++) {
        char *object = i / 50000 % 2 ? GC_malloc_atomic(100) : GC_MALLOC_ATOMIC(60);
        objects[i % COUNT] = memset(object, 7, i / 50000 % 2 ? 20 : 60);
        if (i % 25000 == 0)
            GC_gcollect();
    }
}

Test(debug, correct_use_gets_no_report)
{
    const char *errors = errors_of(use_correctly);
    cr_assert(!*errors, "%.1000s", errors);
}

static size_t bytes;
static ptrdiff_t offset;

OUTLINE void overwrite(void)
{
    objects[0] = GC_debug_malloc_atomic(bytes, "place.c", 12);
    ((volatile char *)objects[0])[offset] ^= 1;
}

static void overwrite_and_free(void)
{
    overwrite();
    GC_FREE(objects[0]);
}

static void overwrite_and_resize(void)
{
    overwrite();
    GC_FREE(GC_REALLOC(objects[0], 1));
}

static void overwrite_and_keep(void)
{
    overwrite();
    collect();
    GC_FREE(objects[0]);
}

static void overwrite_and_drop(void)
{
    overwrite();
    objects[0] = NULL;
    collect();
}

Test(debug, a_byte_written_just_outside_is_reported_once_with_its_place)
{
    void (*const uses[])(void) = {overwrite_and_free, overwrite_and_resize, overwrite_and_keep,
                                  overwrite_and_drop};
    static const size_t sizes[] = {0, 5, 7, 8, 22, 23, 600, 30000};
    for (size_t i = 0; i < 4 * 2 * sizeof sizes / sizeof *sizes; i++) {
        bytes = sizes[i / 8];
        offset = i % 2 ? (ptrdiff_t)bytes : -1;
        const char *errors = errors_of(uses[i / 2 % 4]);
        char place[64];
        snprintf(place, sizeof place, "(place.c:12, %zu bytes, pointer-free)", bytes);
        assert_contains(errors, place);
        assert_contains(errors, i % 2 ? "past the end" : "before the start");
        cr_assert_eq(occurrences(errors, "\n"), 1, "%s", errors);
    }
}

static void destroy_header(void)
{
    objects[0] = GC_MALLOC(10);
    memset(GC_base(objects[0]), 0x55, GC_get_debug_header_size());
    collect();
    GC_FREE(objects[0]);
}

static void overwrite_with_unreadable_place(void)
{
    char *object = GC_debug_malloc(10, (const char *)16, 1);
    GC_FREE(memset(object, 1, bytes));
}

Test(debug, a_report_follows_no_bad_pointer)
{
    const char *errors = errors_of(destroy_header);
    assert_contains(errors, "before the start");
    cr_assert_eq(occurrences(errors, "\n"), 1, "%s", errors);
    bytes = 11;
    assert_contains(errors_of(overwrite_with_unreadable_place), "(10 bytes, scanned)");
}

static size_t finalized;

static void count_finalized(void *object, void *data)
{
    finalized += *(void **)object == data && object == GC_USR_PTR_FROM_BASE(GC_base(object));
}

Test(debug, finalizers_get_the_contents_and_end_with_a_free)
{
    __typeof__(&GC_register_finalizer) registrars[] = {
        GC_debug_register_finalizer, GC_debug_register_finalizer_ignore_self,
        GC_debug_register_finalizer_no_order, GC_debug_register_finalizer_unreachable};
    for (size_t i = 0; i < 2 * COUNT; i++) {
        void **object = GC_MALLOC(sizeof *object), *old_data;
        GC_finalization_proc old;
        *object = &finalized;
        registrars[i / 2 % 4](object, count_finalized, &bytes, &old, &old_data);
        cr_assert_null(old);
        registrars[i / 2 % 4](object, count_finalized, &finalized, &old, &old_data);
        cr_assert(old == count_finalized && old_data == &bytes);
        if (i % 2)
            objects[i / 2] = object;
        else
            GC_FREE(object);
    }
    collect();
    cr_assert_eq(finalized, 0);
    drop(objects, COUNT);
    EVENTUALLY(finalized >= MOST);
    cr_assert_leq(finalized, COUNT);
}

static void name_type(void *object, char *name)
{
    snprintf(name, GC_TYPE_DESCR_LEN, "type %d", *(int *)object);
}

static void leak(void)
{
    static slot kept[COUNT];
    GC_set_find_leak(1);
    int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 0, 1);
    GC_register_describe_type_fn(kind, name_type);
    for (size_t i = 0; i < COUNT; i++) {
        kept[i] = GC_debug_malloc(8, "kept.c", 1);
        *(void **)kept[i] = GC_debug_malloc(8, "kept.c", 2);
        GC_FREE(GC_debug_malloc(8, "freed.c", 1));
        GC_noop1((GC_word)GC_debug_malloc(i % 2 ? 40 : 20000, "lost.c", 7));
        GC_noop1((GC_word)GC_malloc_atomic(100));
        *(volatile int *)GC_debug_generic_or_special_malloc(4, kind, "typed\n.c", 9) = 42;
    }
    for (int round = 0; round < 3; round++) {
        scrub();
        GC_gcollect();
    }
    CHECK(GC_get_memory_use() < MIB, "the leaked objects were not reclaimed");
}

Test(debug, each_leak_is_reported_once_with_what_is_known_of_it)
{
    const char *errors = errors_of(leak);
    size_t counts[] = {
        occurrences(errors, "(lost.c:7, 40 bytes, scanned)") +
            occurrences(errors, "(lost.c:7, 20000 bytes, scanned)"),
        occurrences(errors, "(at most 112 bytes, pointer-free)"),
        occurrences(errors, "(typed?.c:9, 4 bytes, type 42)"),
    };
    for (size_t i = 0; i < 3; i++)
        cr_assert(counts[i] >= MOST && counts[i] <= COUNT, "%zu: %zu", i, counts[i]);
    cr_assert_eq(occurrences(errors, "Tamis: leaked "), counts[0] + counts[1] + counts[2]);
}

static void mark_resumption(GC_EventType event)
{
    if (event == GC_EVENT_POST_START_WORLD)
        GC_err_printf("resumed\n");
}

static void leak_and_exit(void)
{
    GC_set_find_leak(1);
    GC_set_on_collection_event(mark_resumption);
    FILL(objects, GC_debug_malloc(8, "lost.c", 7));
    drop(objects, COUNT);
    exit(0);
}

Test(debug, leaks_are_reported_at_exit_and_after_threads_resume)
{
    const char *errors = errors_of(leak_and_exit);
    cr_assert_eq(strstr(errors, "resumed\nTamis: found "), errors, "%.1000s", errors);
    cr_assert_geq(occurrences(errors, "lost.c:7"), MOST);
}
