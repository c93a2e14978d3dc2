// Explicitly typed objects.
#include "tests/api/cycles.h"

#include <gc/gc_typed.h>

TestSuite(typed, .timeout = 60);

static slot objects[COUNT];

static char *repeat(const char *pattern, size_t times, const char *tail)
{
    char *result = calloc(strlen(pattern) * times + strlen(tail) + 1, 1), *end = result;
    while (times--)
        end = stpcpy(end, pattern);
    stpcpy(end, tail);
    return result;
}

static void check_object_layout(const char *pattern)
{
    GC_descr layout = describe(pattern);
    size_t bytes = strlen(pattern) * sizeof(void *);
    FILL(objects, i % 50 ? GC_malloc_explicitly_typed(bytes, layout)
                         : GC_malloc_explicitly_typed_ignore_off_page(bytes + 20000, layout));
    cr_assert(is_filled(objects[0], bytes + 20000, 0) && is_filled(objects[1], bytes, 0));
    check_words(objects, pattern);
}

Test(typed, only_the_described_words_are_scanned)
{
    const char *patterns[] = {"p", "-", "-p", "p-", "ppp--", "-p-p-p-", "----"};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        check_object_layout(patterns[i]);
}

Test(typed, a_bitmap_may_be_longer_than_a_word)
{
    for (size_t gap = 60; gap <= 64; gap++)
        check_object_layout(repeat("-", gap, "p-"));
    check_object_layout(repeat("p--", 45, "p"));
}

Test(typed, an_array_repeats_its_layout)
{
    const struct {
        const char *element;
        size_t count;
    } arrays[] = {{"-p", 1}, {"p-", 7}, {"p--", 30}, {"pp", 3}, {repeat("-", 69, "p"), 2}};
    for (size_t each = 0; each < sizeof arrays / sizeof *arrays; each++) {
        size_t bytes = strlen(arrays[each].element) * sizeof(void *);
        GC_descr layout = describe(arrays[each].element);
        FILL(objects, GC_calloc_explicitly_typed(arrays[each].count, bytes, layout));
        cr_assert(is_filled(objects[0], arrays[each].count * bytes, 0));
        check_words(objects, repeat(arrays[each].element, arrays[each].count, ""));
    }
}

Test(typed, the_end_of_a_large_array_is_scanned_exactly)
{
    GC_descr layout = describe("-p-");
    FILL(objects, (void **)GC_calloc_explicitly_typed(1000, 24, layout) + 2994);
    check_words(objects, "-p--p-");
}

Test(typed, realloc_keeps_the_layout)
{
    GC_descr layout = describe("-p");
    FILL(objects, GC_realloc(GC_malloc_explicitly_typed(16, layout), i % 50 ? 100 : 20000));
    cr_assert(is_filled(objects[1], 100, 0));
    check_words(objects, "-p--");
    FILL(objects, GC_realloc(GC_calloc_explicitly_typed(1, 16, layout), 96));
    check_words(objects, "-p-p-p-p-p-p");
}

Test(typed, an_array_of_small_elements_without_pointers_may_be_filled_to_its_end)
{
    FILL(objects, memset(GC_calloc_explicitly_typed(5 + i, 3, describe("-")), 'b', (5 + i) * 3));
    check_words(objects, "-");
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_eq(((char *)objects[i])[(5 + i) * 3 - 1], 'b');
}

Test(typed, an_array_whose_size_overflows_is_refused)
{
    volatile size_t count = SIZE_MAX / 8;
    GC_set_warn_proc(GC_ignore_warn_proc);
    cr_assert_null(GC_calloc_explicitly_typed(count, 16, describe("p-")));
    cr_assert_null(GC_malloc_explicitly_typed(count * 8, describe("p-")));
}
