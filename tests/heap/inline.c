// Allocation without a call.
#include "tests/api/cycles.h"
#include "tests/support/threads.h"

#include <tamis.h>

TestSuite(inline_allocation, .timeout = 60);

static slot objects[COUNT];

static void check_every_size(void)
{
    struct tamis_allocator *allocator = tamis_my_allocator();
    FOR_EACH_SIZE (bytes) {
        for (int round = 0; round < 20; round++) {
            char *scanned = tamis_malloc_inline(allocator, bytes);
            char *pointer_free = tamis_malloc_atomic_inline(allocator, bytes);
            size_t size = GC_size(GC_malloc(bytes));
            cr_assert(GC_base(scanned) == scanned && GC_base(pointer_free) == pointer_free);
            cr_assert(GC_size(scanned) == size && GC_size(pointer_free) == size);
            cr_assert(is_filled(scanned, size, 0));
            memset(scanned, 7, size);
            if (round % 2)
                GC_free(scanned);
        }
    }
}

Test(inline_allocation, gives_what_the_calls_give)
{
    check_every_size();
}

Test(inline_allocation, adds_no_padding_without_interior_pointers)
{
    GC_set_all_interior_pointers(0);
    check_every_size();
    cr_assert_eq(GC_size(tamis_malloc_inline(tamis_my_allocator(), 16)), 16);
}

Test(inline_allocation, objects_are_scanned_as_asked_and_collected)
{
    struct tamis_allocator *allocator = tamis_my_allocator();
    FILL(objects, tamis_malloc_inline(allocator, 16 + i));
    check_words(objects, "pp");
    struct batch *b = watch(objects);
    FILL(objects, tamis_malloc_atomic_inline(allocator, 16 + i));
    check_words(objects, "--");
    check_reclaimed(b);
}

struct pair {
    struct pair *next;
    uintptr_t number;
};

static bool done;

static void *build_lists(void *unused)
{
    struct tamis_allocator *allocator = tamis_my_allocator();
    while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) {
        struct pair *list = NULL;
        uintptr_t length = 0;
        for (; length < 20000; length++) {
            struct pair *pair = tamis_malloc_inline(allocator, sizeof *pair);
            CHECK(!pair->next && !pair->number, "a new object is not zero");
            *pair = (struct pair){list, length};
            list = pair;
        }
        for (; list; list = list->next)
            CHECK(list->number == --length, "a live object was overwritten");
        CHECK(length == 0, "a list was cut short");
    }
    return unused;
}

Test(inline_allocation, may_be_stopped_at_any_instruction)
{
    pthread_t threads[] = {start(build_lists, 0), start(build_lists, 0), start(build_lists, 0)};
    while (GC_get_gc_no() < 100)
        GC_gcollect();
    __atomic_store_n(&done, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < 3; i++)
        join(threads[i]);
    cr_assert_lt(GC_get_heap_size(), 64 * MIB);
}
