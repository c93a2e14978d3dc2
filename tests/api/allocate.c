// The allocators, and questions about their objects.
#define GC_REQUIRE_WCSDUP
#include "tests/api/cycles.h"

#include <gc/gc_inline.h>
#include <gc/gc_mark.h>

#include <errno.h>
#include <wchar.h>

TestSuite(allocate, .timeout = 60);

static slot objects[COUNT];

static const struct allocator {
    void *(*allocate)(size_t);
    bool scanned;
    bool collectable;
} allocators[] = {
    {GC_malloc, true, true},
    {GC_malloc_ignore_off_page, true, true},
    {GC_malloc_stubborn, true, true},
    {GC_malloc_atomic, false, true},
    {GC_malloc_atomic_ignore_off_page, false, true},
    {GC_malloc_uncollectable, true, false},
    {GC_malloc_atomic_uncollectable, false, false},
};

#define FOR_EACH_ALLOCATOR(each)                                                                   \
    for (const struct allocator *(each) = allocators; (each) < (&allocators)[1]; (each)++)

Test(allocate, objects_are_aligned_large_enough_and_zeroed_if_scanned)
{
    FOR_EACH_ALLOCATOR (each)
        FOR_EACH_SIZE (bytes) {
            for (int round = 0; round < 3; round++) {
                char *object = each->allocate(bytes);
                cr_assert(object && (uintptr_t)object % 16 == 0);
                cr_assert_geq(GC_size(object), bytes);
                cr_assert(!each->scanned || is_filled(object, GC_size(object), 0), "%zu", bytes);
                memset(object, 0xAB, GC_size(object));
                if (!each->collectable || round == 0)
                    GC_free(object);
            }
        }
}

Test(allocate, only_scanned_objects_keep_others_alive)
{
    FOR_EACH_ALLOCATOR (each) {
        FILL(objects, each->allocate(3 * sizeof(void *)));
        check_words(objects, each->scanned ? "ppp" : "---");
    }
}

Test(allocate, only_collectable_objects_die)
{
    FOR_EACH_ALLOCATOR (each) {
        FILL(objects, each->allocate(i % 10 ? 40 : 20000));
        struct batch *b = watch(objects);
        drop(objects, COUNT);
        collect();
        cr_assert(each->collectable ? batch_dead(b) >= MOST : batch_dead(b) == 0);
    }
}

Test(allocate, an_uncollectable_object_is_a_root_until_it_is_freed)
{
    static volatile GC_hidden_pointer holder;
    holder = GC_HIDE_POINTER(GC_malloc_uncollectable(COUNT * sizeof(slot)));
    GC_gcollect();
    struct batch *b = hold("uncollectable", GC_REVEAL_POINTER(holder), COUNT);
    many_cycles();
    check_held(b, GC_REVEAL_POINTER(holder));
    GC_free(GC_REVEAL_POINTER(holder));
    check_reclaimed(b);
}

Test(allocate, a_pointer_into_or_just_past_an_object_keeps_it)
{
    struct batch *b = hold("interior", objects, COUNT);
    FILL(objects, (char *)objects[i] + object_words(i) * (i % 3 ? 8 : 3));
    many_cycles();
    FILL(objects, GC_base(objects[i]));
    check_held(b, objects);
    drop(objects, COUNT);
    check_reclaimed(b);
}

Test(allocate, base_is_found_from_any_byte_and_nowhere_else)
{
    FOR_EACH_SIZE (bytes) {
        char *object = GC_malloc_atomic(bytes);
        for (size_t offset = 0; offset <= bytes; offset += 1 + offset / 8)
            cr_assert_eq(GC_base(object + offset), object);
        cr_assert_eq(GC_base(object + bytes), object);
        cr_assert(GC_is_heap_ptr(object) && GC_is_heap_ptr(object + bytes));
        cr_assert_neq(GC_base(object + GC_size(object)), object);
    }
    int local;
    void *outside[] = {NULL, &local, (void *)objects, malloc(1), (void *)-1};
    for (size_t i = 0; i < 5; i++)
        cr_assert(!GC_base(outside[i]) && !GC_is_heap_ptr(outside[i]));
}

Test(allocate, questions_may_come_before_initialisation)
{
    cr_assert(!GC_base((void *)objects) && !GC_is_heap_ptr((void *)objects));
    cr_assert_eq(GC_get_heap_size(), 0);
    GC_free(NULL);
    cr_assert_not(GC_is_init_called());
    cr_assert(GC_malloc(1) && GC_is_init_called());
    cr_assert_eq(GC_get_version() >> 8, 8 << 8 | 2);
}

Test(allocate, the_size_map_agrees_with_the_allocator)
{
    GC_INIT();
    cr_assert_eq(GC_size(GC_malloc(15)), 16);
    cr_assert_eq(GC_size(GC_malloc(16)), 32);
    for (int bytes = 0; bytes < 2000; bytes++) {
        size_t size = GC_size(GC_malloc(bytes));
        cr_assert_eq(GC_get_size_map_at(bytes), size);
    }
    cr_assert_eq(GC_get_size_map_at(1 << 20), SIZE_MAX);
}

Test(allocate, an_object_can_be_made_like_another)
{
    FOR_EACH_ALLOCATOR (each) {
        size_t size;
        void *model = each->allocate(100);
        int kind = GC_get_kind_and_size(model, &size);
        cr_assert_eq(size, GC_size(model));
        cr_assert(!each->collectable || kind == (each->scanned ? GC_I_NORMAL : GC_I_PTRFREE));
        FILL(objects, GC_generic_or_special_malloc(16, kind));
        cr_assert_eq(GC_get_kind_and_size(objects[0], NULL), kind);
        check_words(objects, each->scanned ? "pp" : "--");
    }
}

Test(allocate, memalign_honours_every_power_of_two)
{
    for (size_t alignment = sizeof(void *); alignment <= 4 * MIB; alignment *= 2) {
        for (size_t bytes = 0; bytes < 100000; bytes = bytes * 3 + 1) {
            void *first = GC_memalign(alignment, bytes), *second = NULL;
            cr_assert_eq(GC_posix_memalign(&second, alignment, bytes), 0);
            cr_assert(first && ((uintptr_t)first | (uintptr_t)second) % alignment == 0);
            cr_assert(is_filled(first, bytes, 0) && GC_base(first) == first);
            memset(first, 1, bytes);
            GC_free(second);
        }
    }
    void *untouched = NULL;
    cr_assert_eq(GC_posix_memalign(&untouched, 48, 1), EINVAL);
    cr_assert_eq(GC_posix_memalign(&untouched, 4, 1), EINVAL);
    cr_assert_null(untouched);
    FILL(objects, GC_memalign(256, 16));
    check_words(objects, "pp");
}

Test(allocate, strings_are_copied_to_pointer_free_objects)
{
    cr_assert_str_eq(GC_strdup("sieve"), "sieve");
    cr_assert_str_eq(GC_strndup("sieve", 3), "sie");
    cr_assert_str_eq(GC_strndup("sieve", SIZE_MAX), "sieve");
    cr_assert_eq(wcscmp(GC_wcsdup(L"a wide sieve"), L"a wide sieve"), 0);
    cr_assert_null(GC_strdup(NULL));
    cr_assert_eq(GC_get_kind_and_size(GC_strdup(""), NULL), GC_I_PTRFREE);
    cr_assert_eq(GC_get_kind_and_size(GC_wcsdup(L""), NULL), GC_I_PTRFREE);
}

Test(allocate, freed_memory_is_reused_without_a_collection)
{
    GC_INIT();
    GC_disable();
    for (size_t round = 0; round < 300; round++) {
        FILL(objects, GC_malloc(16 + (round * 37) % 3000 + (i == 0) * MIB));
        for (size_t i = 0; i < COUNT; i++)
            GC_free(objects[i]);
    }
    cr_assert_lt(GC_get_heap_size(), 32 * MIB, "%zu", GC_get_heap_size());
}

Test(allocate, realloc_keeps_kind_and_contents_and_zeroes_what_it_adds)
{
    FOR_EACH_ALLOCATOR (each) {
        size_t old = 1;
        char *object = memset(each->allocate(old), 7, old);
        int kind = GC_get_kind_and_size(object, NULL);
        for (size_t step = 0; step < 400; step++) {
            size_t bytes =
                step % 3 == 2 ? old - old / (2 + step % 7) : old + 1 + old / (2 + step % 9);
            bytes = bytes > 2 * MIB ? 5 : bytes;
            size_t kept = bytes < old ? bytes : old;
            object = GC_realloc(object, bytes);
            cr_assert(is_filled(object, kept, 7), "%zu to %zu", old, bytes);
            cr_assert(!each->scanned || is_filled(object + kept, bytes - kept, 0));
            cr_assert_eq(GC_get_kind_and_size(object, NULL), kind);
            cr_assert_eq(GC_base(object + bytes - 1), object);
            memset(object, 7, old = bytes);
        }
    }
}

Test(allocate, realloc_of_null_allocates_and_to_zero_frees)
{
    FILL(objects, GC_realloc(NULL, 16));
    check_words(objects, "pp");
    cr_assert_null(GC_realloc(objects[0], 0));
    cr_assert_gt(GC_get_expl_freed_bytes_since_gc(), 0);
}

Test(allocate, a_vector_that_grows_by_realloc_keeps_its_elements)
{
    enum { LENGTH = 100000 };
    struct batch *b = batch_new("vector", LENGTH);
    slot *vector = NULL;
    for (size_t i = 0; i < LENGTH; i++) {
        if (i % 100 == 0)
            vector = GC_realloc((void *)vector, (i + 100) * sizeof *vector);
        vector[i] = batch_object(b, i);
    }
    cycle();
    check_held(b, vector);
}

Test(allocate, one_that_grows_a_little_at_a_time_is_seldom_copied_and_wastes_little)
{
    size_t moves = 0;
    char *text = GC_malloc(256);
    for (size_t bytes = 256; bytes < 8192; bytes++) {
        char *longer = GC_realloc(text, bytes + 1);
        moves += longer != text;
        text = longer;
        cr_assert(!text[bytes] && text[bytes - 1] == (bytes > 256));
        text[bytes] = 1;
        cr_assert_lt(GC_size(text), bytes + bytes / 2);
    }
    cr_assert_lt(moves, 20);
}

Test(allocate, pages_are_executable_on_request)
{
    GC_set_pages_executable(1);
    GC_INIT();
    cr_assert(GC_get_pages_executable());
#ifdef __x86_64__
    static const unsigned char return_42[] = {0xb8, 42, 0, 0, 0, 0xc3};
#else
    static const uint32_t return_42[] = {0x52800540, 0xd65f03c0};
#endif
    // The last round gets pages that have been given back to the system.
    for (size_t bytes = 16; bytes <= 64 * MIB; bytes *= 4) {
        char *code = memcpy(GC_malloc_atomic(bytes), return_42, sizeof return_42);
        __builtin___clear_cache(code, code + sizeof return_42);
        cr_assert_eq(((int (*)(void))code)(), 42);
        GC_free(code);
        GC_gcollect_and_unmap();
    }
}
