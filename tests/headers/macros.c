// The logic that lives in the C headers. This file is built with GC_DEBUG and without.
#define GC_INITIAL_HEAP_SIZE (32 << 20)
#define GC_FREE_SPACE_DIVISOR 5

#include "tests/support/batch.h"

#include <criterion/criterion.h>
#include <gc/gc_inline.h>
#include <gc/gc_typed.h>

static void *lists[GC_TINY_FREELISTS];

Test(macros, init_applies_the_settings)
{
    GC_INIT();
    cr_assert(GC_is_init_called());
    cr_assert_geq(GC_get_heap_size(), GC_INITIAL_HEAP_SIZE);
    cr_assert_eq(GC_get_free_space_divisor(), GC_FREE_SPACE_DIVISOR);
}

Test(macros, inline_objects_are_zeroed_and_large_enough)
{
    for (size_t words = 0; words < 4 * (size_t)GC_TINY_FREELISTS; words++) {
        for (int i = 0; i < 300; i++) {
            GC_word *object;
            GC_MALLOC_WORDS(object, words, lists);
            CHECK(GC_size(object) >= words * sizeof *object, "too small for %zu words", words);
            for (size_t word = 0; word < words; word++)
                CHECK(object[word] == 0, "word %zu of %zu is not zero", word, words);
            memset(object, 0xEE, words * sizeof *object);
        }
    }
}

Test(macros, inline_lists_stay_valid_across_collections)
{
    static void *pointer_free_lists[GC_TINY_FREELISTS];
    void **list = NULL;
    for (GC_word i = 0; i < 2000; i++) {
        GC_word *box;
        GC_MALLOC_ATOMIC_WORDS(box, 1, pointer_free_lists);
        *box = i;
        GC_CONS(list, box, list, lists);
        if (i % 500 == 1) {
            collect();
            for (int garbage = 0; garbage < 5000; garbage++)
                *(volatile GC_word *)GC_malloc_atomic(sizeof *box) = ~0UL;
        }
    }
    for (GC_word i = 2000; i-- > 0; list = list[1])
        CHECK(*(GC_word *)list[0] == i, "element %lu was overwritten", i);
    cr_assert_null(list);
}

Test(macros, a_list_that_starts_as_one_is_filled_only_after_direct_use)
{
    int fallbacks = 0;
    lists[1] = (void *)1;
    for (int i = 0; i < 100; i++) {
        void *object;
        GC_FAST_MALLOC_GRANS(object, 1, lists, 20, GC_I_NORMAL, (fallbacks++, GC_malloc(16)),
                             GC_NEXT(object) = NULL);
        cr_assert_eq(GC_base(object), object);
    }
    cr_assert_eq(fallbacks, 10);
}

Test(macros, a_link_watches_its_object)
{
    static slot slots[HELD];
    struct batch *watched = batch_new("a linked object", HELD);
    for (size_t i = 0; i < HELD; i++) {
        slots[i] = GC_MALLOC(24);
        watched->link[i] = 1;
        GC_GENERAL_REGISTER_DISAPPEARING_LINK((void **)&watched->link[i], slots[i]);
    }
    collect();
    cr_assert_eq(batch_dead(watched), 0);
    drop(slots, HELD);
    check_reclaimed(watched);
}

Test(macros, pointer_steps_count_in_elements)
{
    long *array = GC_MALLOC(8 * sizeof *array), *at = array;
    cr_assert_eq(GC_PTR_ADD(at, 3), array + 3);
    cr_assert_eq(GC_PRE_INCR(at, 4), array + 4);
    cr_assert_eq(GC_POST_DECR(at), array + 4);
    cr_assert_eq(GC_POST_INCR(at), array + 3);
    cr_assert_eq(at, array + 4);
}

Test(macros, an_array_whose_size_overflows_is_refused)
{
    volatile size_t count = ((size_t)1 << 60) + 1;
    GC_word bitmap = 1;
    GC_set_warn_proc(GC_ignore_warn_proc);
    cr_assert_null(GC_CALLOC_EXPLICITLY_TYPED(count, 16, GC_make_descriptor(&bitmap, 2)));
}
