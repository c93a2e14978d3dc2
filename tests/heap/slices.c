// Resizing and appending.
#include "tests/api/cycles.h"

#include <tamis.h>

#include <errno.h>

TestSuite(slices, .timeout = 60);

enum { USUAL = TAMIS_SCANNED | TAMIS_COLLECTABLE };

static slot slices[COUNT];

static unsigned attributes_of(const void *pointer)
{
    struct tamis_block block;
    cr_assert(tamis_block_of(pointer, &block));
    return block.attributes;
}

Test(slices, one_grown_from_null_or_from_outside_takes_the_attributes_asked_for)
{
    static char outside[] = "outside";
    for (unsigned attributes = 0; attributes <= USUAL; attributes++) {
        cr_assert_eq(attributes_of(tamis_resize(NULL, 0, 100, attributes)), attributes);
        cr_assert_eq(attributes_of(tamis_append(NULL, 0, "abc", 3, attributes)), attributes);
        char *copy = tamis_append(outside, 3, "put", 4, attributes);
        cr_assert(attributes_of(copy) == attributes && !strcmp(copy, "output"));
        FILL(slices, tamis_resize(NULL, 0, 16, attributes));
        check_words(slices, attributes & TAMIS_SCANNED ? "pp" : "--");
    }
    cr_assert_str_eq(outside, "outside");
}

Test(slices, resizing_keeps_attributes_and_contents_in_place_or_not)
{
    for (unsigned attributes = 0; attributes <= USUAL; attributes++) {
        size_t bytes = 0, moves = 0, stays = 0;
        char *slice = tamis_resize(NULL, 0, 0, attributes);
        for (size_t step = 0; bytes < 2 * MIB; step++) {
            size_t wanted = step % 5 == 4 ? bytes - bytes / 4 : bytes + 3 + bytes / 7;
            size_t kept = wanted < bytes ? wanted : bytes;
            char *old = slice;
            slice = tamis_resize(slice, bytes, wanted, attributes ^ USUAL);
            ++*(slice == old ? &stays : &moves);
            cr_assert(attributes_of(slice) == attributes && is_filled(slice, kept, 7));
            cr_assert(!(attributes & TAMIS_SCANNED) || is_filled(slice + kept, wanted - kept, 0));
            memset(slice, 7, bytes = wanted);
        }
        cr_assert(moves > 10 && stays > 10);
    }
}

Test(slices, what_a_shorter_slice_adds_is_zero)
{
    FOR_EACH_SIZE (bytes) {
        char *block = memset(GC_malloc(bytes), 7, bytes);
        char *slice = tamis_resize(block, bytes / 2, bytes + bytes % 3 * 5000, 0);
        cr_assert(is_filled(slice, bytes / 2, 7));
        cr_assert(is_filled(slice + bytes / 2, bytes - bytes / 2 + bytes % 3 * 5000, 0));
    }
}

Test(slices, one_inside_a_block_is_copied_and_its_neighbours_stay)
{
    for (unsigned attributes = 0; attributes <= USUAL; attributes++) {
        for (size_t bytes = 64; bytes < MIB; bytes *= 32) {
            char *block = memset(tamis_resize(NULL, 0, bytes, attributes), 7, bytes);
            char *resized = tamis_resize(block + 8, 8, 16, attributes ^ USUAL);
            char *appended = tamis_append(block + 8, 8, "more", 5, attributes ^ USUAL);
            char *at_end = tamis_append(block + bytes, 0, "more", 5, attributes ^ USUAL);
            cr_assert(GC_base(resized) == resized && resized != block && is_filled(resized, 8, 7));
            cr_assert(is_filled(appended, 8, 7) && !strcmp(appended + 8, "more"));
            cr_assert(attributes_of(resized) == attributes &&
                      attributes_of(appended) == attributes);
            cr_assert(attributes_of(at_end) == attributes && !strcmp(at_end, "more"));
            cr_assert(GC_base(block) == block && is_filled(block, bytes, 7));
        }
    }
}

Test(slices, the_old_block_is_freed_only_if_it_is_uncollectable)
{
    char *shared = memset(GC_malloc(32), 7, 32), *owned = GC_malloc_uncollectable(32);
    cr_assert_neq(tamis_resize(shared, 32, 1000, 0), shared);
    cr_assert(GC_base(shared) == shared && is_filled(shared, 32, 7));
    GC_free(tamis_resize(owned, 32, 1000, 0));
    cr_assert(!GC_base(owned) && GC_get_non_gc_bytes() == 0);
}

Test(slices, changed_attributes_are_kept)
{
    FILL(slices, GC_malloc_atomic(32));
    for (size_t i = 0; i < COUNT; i++) {
        tamis_set_attributes(slices[i], USUAL);
        slices[i] = tamis_resize((char *)slices[i] + i % 2 * 8, 8, i % 50 ? 200 : 20000, 0);
        cr_assert(is_filled((char *)slices[i] + 8, 192, 0));
    }
    check_words(slices, "ppppp");
}

Test(slices, a_typed_one_keeps_its_layout_from_where_it_starts)
{
    GC_descr layout = describe("-p-");
    FILL(slices, tamis_resize(GC_calloc_explicitly_typed(2, 24, layout), 48, 96, 0));
    cr_assert_eq(attributes_of(slices[0]), USUAL | TAMIS_TYPED);
    check_words(slices, "-p--p--p--p-");
    FILL(slices, tamis_resize((char *)slices[i] + 32, 16, i % 50 ? 56 : 20000, 0));
    check_words(slices, "p--p--p");
    FILL(slices, tamis_append((char *)slices[i] + 8, 8, (void *[3]){0}, 24, 0));
    check_words(slices, "--p-");
    FILL(slices, tamis_resize((char *)GC_malloc_explicitly_typed(24, layout) + 8, 16, 40, 0));
    check_words(slices, "p----");
}

Test(slices, appended_pointers_keep_their_objects_and_seldom_move)
{
    enum { LENGTH = 200000 };
    struct batch *b = batch_new("appended", LENGTH);
    size_t moves = 0;
    for (size_t i = 0; i < LENGTH; i++) {
        void *object = batch_object(b, i), *old = slices[0];
        slices[0] = tamis_append(old, i * sizeof object, &object, sizeof object, USUAL);
        moves += slices[0] != old;
    }
    cycle();
    check_held(b, slices[0]);
    cr_assert_lt(moves, 40);
    slices[0] = tamis_resize(slices[0], LENGTH * sizeof(void *), 0, 0);
    check_reclaimed(b);
}

Test(slices, one_may_be_appended_to_itself)
{
    for (unsigned attributes = 0; attributes <= USUAL; attributes++) {
        char *slice = tamis_append(NULL, 0, "abc", 3, attributes);
        size_t bytes = 3;
        for (; bytes < MIB; bytes *= 2)
            slice = tamis_append(slice, bytes, slice, bytes, attributes);
        for (size_t i = 0; i < bytes; i++)
            CHECK(slice[i] == "abc"[i % 3], "byte %zu is wrong", i);
    }
}

#define assert_refused(call, error) cr_assert((errno = 0, !(call) && errno == (error)))

Test(slices, a_failure_leaves_the_slice_unchanged)
{
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_set_max_heap_size(16 * MIB);
    char *slice = memset(GC_malloc_uncollectable(40), 7, 40);
    assert_refused(tamis_resize(slice, 40, 32 * MIB, 0), ENOMEM);
    assert_refused(tamis_resize(slice, 40, SIZE_MAX, 0), ENOMEM);
    assert_refused(tamis_append(slice, 40, slice, SIZE_MAX - 8, 0), ENOMEM);
    assert_refused(tamis_resize(slice + 8, 100, 200, 0), EINVAL);
    assert_refused(tamis_append(slice, 40, NULL, 1, 0), EINVAL);
    assert_refused(tamis_resize(NULL, 1, 2, 0), EINVAL);
    assert_refused(tamis_resize(NULL, 0, 2, TAMIS_TYPED), EINVAL);
    cr_assert(GC_base(slice) == slice && is_filled(slice, 40, 7));
}

Test(slices, appending_does_without_spare_room_near_the_limit)
{
    GC_set_max_heap_size(16 * MIB);
    char *block = memset(GC_malloc_atomic(7 * MIB), 7, 7 * MIB);
    char *slice = tamis_append(block + 1, 7 * MIB - 1, "\7", 1, 0);
    cr_assert(slice && is_filled(slice, 7 * MIB, 7));
}

Test(slices, an_empty_one_at_the_end_of_an_unpadded_block_leaves_the_next_block_alone)
{
    GC_set_all_interior_pointers(0);
    char *first = GC_malloc(32);
    char *second = memset(GC_malloc(32), 'x', 32);
    cr_assert_eq(GC_HIDE_POINTER(first + 32), GC_HIDE_POINTER(second));
    char *grown = tamis_append(first + 32, 0, "new", 4, TAMIS_COLLECTABLE);
    cr_assert_str_eq(grown, "new");
    cr_assert_eq(second[0], 'x');
}
