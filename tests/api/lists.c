// Batches for a program's own free lists.
#include "tests/api/cycles.h"

#include <gc/gc_inline.h>
#include <gc/gc_mark.h>

TestSuite(lists, .timeout = 60);

static slot objects[COUNT];

static void *pop(void **list)
{
    void *object = *list;
    *list = GC_NEXT(object);
    GC_NEXT(object) = NULL;
    return object;
}

Test(lists, a_batch_is_of_zeroed_objects_at_every_size)
{
    FOR_EACH_SIZE (bytes) {
        void *list = GC_malloc_many(bytes);
        cr_assert_not_null(list);
        while (list) {
            char *object = pop(&list);
            cr_assert(GC_base(object + bytes) == object && is_filled(object, bytes, 0));
            memset(object, 0xAB, bytes);
        }
    }
}

Test(lists, a_generic_batch_has_its_kind_and_no_padding)
{
    int custom = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH | 8, 0, 1);
    int kinds[] = {GC_I_PTRFREE, GC_I_NORMAL, custom};
    for (size_t i = 0; i < 3; i++) {
        for (size_t bytes = 16; bytes <= 256; bytes += 16) {
            void *list = NULL;
            GC_generic_malloc_many(bytes, kinds[i], &list);
            // The first may be all that was left of the thread's space.
            if (list && !GC_NEXT(list))
                GC_generic_malloc_many(bytes, kinds[i], &list);
            cr_assert(list && GC_NEXT(list));
            for (size_t size; list; list = GC_NEXT(list))
                cr_assert(GC_get_kind_and_size(list, &size) == kinds[i] && size == bytes,
                          "%zu bytes of kind %d", bytes, kinds[i]);
        }
    }
}

Test(lists, the_head_keeps_the_whole_batch_until_it_is_dropped)
{
    static slot heads[COUNT];
    FILL(heads, GC_malloc_many(100));
    for (size_t i = 0; i < COUNT; i++)
        for (void *object = heads[i]; object; object = GC_NEXT(object))
            objects[i] = object;
    struct batch *tails = watch(objects);
    drop(objects, COUNT);
    many_cycles();
    cr_assert_eq(batch_dead(tails), 0);
    for (size_t i = 0; i < COUNT; i++)
        for (void **object = heads[i]; object; object = GC_NEXT(object))
            cr_assert(is_filled(object + 1, 92, 0));
    drop(heads, COUNT);
    EVENTUALLY(batch_dead(tails) >= MOST);
}

static void *pointer_free_list;
static GC_push_other_roots_proc previous_hook;

static void mark_list(void)
{
    for (void *cell = pointer_free_list; cell; cell = GC_NEXT(cell))
        GC_set_mark_bit(cell);
    previous_hook();
}

Test(lists, the_links_of_a_pointer_free_batch_are_left_alone)
{
    GC_INIT();
    previous_hook = GC_get_push_other_roots();
    GC_set_push_other_roots(mark_list);
    for (size_t i = 0; i < COUNT; i++) {
        if (!pointer_free_list)
            GC_generic_malloc_many(64, GC_I_PTRFREE, &pointer_free_list);
        objects[i] = memset(pop(&pointer_free_list), (int)i, 64);
        if (i % 20 == 0)
            cycle();
        for (int other = 0; other < 100; other++)
            memset(GC_malloc_atomic(63), 0xEE, 63);
    }
    for (size_t i = 0; i < COUNT; i++)
        cr_assert(is_filled(objects[i], 64, (int)i % 256));
}

static void *lists[GC_TINY_FREELISTS];

OUTLINE void *inline_words(size_t words, bool scanned)
{
    void *object;
    if (scanned)
        GC_MALLOC_WORDS(object, words, lists);
    else
        GC_MALLOC_ATOMIC_WORDS(object, words, lists);
    cr_assert(!scanned || is_filled(object, words * sizeof(void *), 0));
    return object;
}

Test(lists, the_inline_macros_give_objects_of_their_kind)
{
    FILL(objects, inline_words(3 + i % 70, true));
    check_words(objects, "ppp");
    FILL(objects, inline_words(3 + i % 70, false));
    check_words(objects, "---");
}

Test(lists, a_list_of_inline_pairs_survives_collections)
{
    enum { LENGTH = 1000000 };
    void **list = NULL;
    for (uintptr_t i = 0; i < LENGTH; i++) {
        void *garbage, *pair;
        GC_CONS(garbage, list, list, lists);
        GC_CONS(pair, i, list, lists);
        list = pair;
    }
    cr_assert_gt(GC_get_gc_no(), 1);
    for (uintptr_t i = LENGTH; i--; list = list[1])
        CHECK((uintptr_t)list[0] == i, "pair %zu was overwritten", i);
    cr_assert_null(list);
}
