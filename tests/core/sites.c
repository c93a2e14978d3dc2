// Objects that die young are kept apart from those that last, by the place that asks for them.
#include "gc/alloc/cache.h"
#include "tests/support/batch.h"

#include <criterion/criterion.h>
#include <tamis.h>

enum { BYTES = 40, CELL = 48, KEPT = 20000, LOST_PER_KEPT = 7, COLLECTIONS = 8 };

// They lie together, since sites that are a multiple of 4 KiB apart count as one.
#define SITE OUTLINE __attribute__((section(".text.sites")))

#define LONG_TEXT "This text takes a cell of 48 bytes."

static slot kept[KEPT];
static size_t cell_bytes = CELL;

static inline void *label(char *object, const char *text)
{
    return memcpy(object, text, strlen(text) + 1);
}

SITE void *one(void)
{
    return label(GC_malloc(BYTES), __func__);
}

SITE void *other(void)
{
    return label(GC_malloc(BYTES), __func__);
}

SITE void *one_leaf(void)
{
    return label(GC_malloc_atomic(BYTES), __func__);
}

SITE void *other_leaf(void)
{
    return label(GC_malloc_atomic(BYTES), __func__);
}

SITE void *one_copy(void)
{
    return label(GC_strdup(LONG_TEXT), __func__);
}

SITE void *other_copy(void)
{
    return label(GC_strndup(LONG_TEXT, BYTES), __func__);
}

SITE void *one_vector(void)
{
    return label(GC_realloc(NULL, BYTES), __func__);
}

SITE void *other_vector(void)
{
    return label(GC_realloc(NULL, BYTES), __func__);
}

SITE void *one_long(void)
{
    return label(GC_malloc_atomic(cell_bytes - 1), __func__);
}

SITE void *other_long(void)
{
    return label(GC_malloc_atomic(cell_bytes - 1), __func__);
}

static void fill(void *(*lasting)(void), void *(*passing)(void))
{
    for (size_t i = 0; i < KEPT; i++) {
        kept[i] = lasting();
        for (size_t j = 0; j < LOST_PER_KEPT; j++)
            GC_reachable_here(passing());
    }
}

// Of 100 kept objects, how many directly follow the one before.
static size_t density(void)
{
    size_t adjacent = 0;
    for (size_t i = 1; i < KEPT; i++)
        adjacent += (char *)kept[i] == (char *)kept[i - 1] + cell_bytes;
    return adjacent * 100 / KEPT;
}

static void check_they_part(void *(*lasting)(void), void *(*passing)(void), const char *text)
{
    for (int i = 0; i < COLLECTIONS; i++) {
        fill(lasting, passing);
        GC_gcollect();
    }
    // So that no holes are left from the time when they were mixed.
    drop(kept, KEPT);
    GC_gcollect();
    fill(lasting, passing);
    cr_assert_geq(density(), 90);

    struct batch *dead = batch_new("what a brief site has made", HELD);
    for (size_t i = 0; i < HELD; i++) {
        void *object = passing();
        dead->link[i] = GC_HIDE_POINTER(object);
        GC_general_register_disappearing_link((void **)&dead->link[i], object);
    }
    check_reclaimed(dead);
    for (size_t i = 0; i < KEPT; i++)
        cr_assert_str_eq((char *)kept[i], text);
}

TestSuite(sites, .init = GC_init, .timeout = 60);

Test(sites, are_told_apart_and_may_change_their_ways)
{
    check_they_part(one, other, "one");
    check_they_part(other, one, "other");
}

Test(sites, so_are_those_of_pointer_free_objects)
{
    check_they_part(one_leaf, other_leaf, "one_leaf");
}

Test(sites, and_those_that_copy_text_or_start_a_vector)
{
    check_they_part(one_copy, other_copy, "one_copy");
    check_they_part(one_vector, other_vector, "one_vector");
}

Test(sites, and_those_of_long_cells)
{
    cell_bytes = 320;
    check_they_part(one_long, other_long, "one_long");
    check_they_part(other_long, one_long, "other_long");
}

Test(sites, what_a_brief_one_makes_lives_as_long_as_it_is_held)
{
    check_they_part(one, other, "one");
    fill(other, other);
    collect();
    for (size_t i = 0; i < KEPT; i++)
        cr_assert_str_eq((char *)kept[i], "other");
}

Test(sites, a_brief_one_uses_holes_before_the_heap_grows)
{
    enum { SURVIVORS = KEPT, SPACING = 32 };
    check_they_part(one, other, "one");
    for (size_t i = 0; i < SURVIVORS * SPACING; i++)
        kept[i / SPACING] = one();
    GC_gcollect_and_unmap();
    size_t in_holes = 0;
    for (size_t i = 0; i < KEPT; i++) {
        const uint8_t *states = tam_space.states + tam_page_of(other()) * TAM_PAGE_GRANULES;
        bool has_survivor = false;
        for (size_t granule = 0; granule < TAM_PAGE_GRANULES; granule++)
            has_survivor |= states[granule] & tam_space.colour;
        in_holes += has_survivor;
    }
    cr_assert_gt(in_holes, KEPT / 2);
}

Test(sites, the_inline_allocator_keeps_its_hole_filled)
{
    struct tamis_allocator *allocator = tamis_my_allocator();
    size_t inlined = 0;
    for (int round = 0; round < COLLECTIONS; round++) {
        GC_gcollect();
        inlined = 0;
        for (size_t i = 0; i < KEPT; i++) {
            inlined += allocator->holes[1].limit - allocator->holes[1].cursor >= CELL;
            GC_reachable_here(tamis_malloc_inline(allocator, BYTES));
            kept[i] = one_leaf(); // So that sites differ.
        }
    }
    cr_assert_gt(inlined, KEPT * 9 / 10);
}
