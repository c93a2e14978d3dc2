// Reading and changing a block's attributes.
#include "tests/api/cycles.h"

#include <tamis.h>

#include <errno.h>

TestSuite(attributes, .timeout = 60);

enum { USUAL = TAMIS_SCANNED | TAMIS_COLLECTABLE };

static slot blocks[COUNT];

static void *allocate_typed(size_t bytes)
{
    return GC_malloc_explicitly_typed(bytes, describe("-p"));
}

Test(attributes, are_read_from_any_interior_pointer)
{
    const struct {
        void *(*allocate)(size_t);
        unsigned attributes;
    } sorts[] = {{GC_malloc, USUAL},
                 {GC_malloc_atomic, TAMIS_COLLECTABLE},
                 {GC_malloc_uncollectable, TAMIS_SCANNED},
                 {GC_malloc_atomic_uncollectable, 0},
                 {allocate_typed, USUAL | TAMIS_TYPED}};
    for (size_t sort = 0; sort < 5; sort++) {
        FOR_EACH_SIZE (bytes) {
            char *base = sorts[sort].allocate(bytes);
            struct tamis_block block;
            for (size_t offset = bytes;; offset /= 2) {
                cr_assert(tamis_block_of(base + offset, &block));
                cr_assert(block.base == base && block.attributes == sorts[sort].attributes);
                cr_assert(block.capacity >= bytes && GC_base(base + block.capacity) == base);
                if (!offset)
                    break;
            }
            GC_free(base);
            cr_assert_not(tamis_block_of(base, &block));
        }
    }
}

Test(attributes, the_whole_capacity_of_a_typed_block_may_be_written)
{
    struct tamis_block block;
    FILL(blocks, i % 2 ? allocate_typed(16) : GC_calloc_explicitly_typed(1, 16, describe("-p")));
    for (size_t i = 0; i < COUNT; i++) {
        cr_assert(tamis_block_of(blocks[i], &block));
        memset(block.base, 0xff, block.capacity);
    }
    check_words(blocks, "-p");
}

Test(attributes, what_is_no_block_or_no_attribute_is_refused)
{
    struct tamis_block block;
    cr_assert(!tamis_block_of(NULL, &block) && !tamis_block_of(&block, &block));
    cr_assert_eq(tamis_set_attributes(&block, USUAL), EINVAL);
    void *base = GC_malloc_atomic(16);
    cr_assert_eq(tamis_set_attributes(base, 8), EINVAL);
    cr_assert_eq(tamis_set_attributes(base, USUAL | TAMIS_TYPED), EINVAL);
    cr_assert(tamis_block_of(base, &block) && block.attributes == TAMIS_COLLECTABLE);
}

static void set_all(unsigned attributes)
{
    for (size_t i = 0; i < COUNT; i++) {
        struct tamis_block block;
        cr_assert_eq(tamis_set_attributes((char *)blocks[i] + i % 16, attributes), 0);
        cr_assert(tamis_block_of(blocks[i], &block) && block.attributes == attributes);
    }
}

static size_t mixed_size(size_t i)
{
    return (size_t[]){16, 100, 2000, 20000}[i % 4];
}

Test(attributes, a_pointer_free_block_can_become_scanned_and_back)
{
    static slot neighbours[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = GC_malloc_atomic(mixed_size(i));
        neighbours[i] = GC_malloc_atomic(mixed_size(i));
    }
    cycle();
    set_all(USUAL);
    check_words(blocks, "pp");
    check_words(neighbours, "--");
    set_all(TAMIS_COLLECTABLE);
    check_words(blocks, "--");
}

Test(attributes, an_old_block_is_scanned_from_the_next_collection_on)
{
    FILL(blocks, GC_malloc_atomic(mixed_size(i)));
    GC_gcollect();
    set_all(USUAL);
    struct batch *b = batch_new("rescanned", COUNT);
    for (size_t i = 0; i < COUNT; i++)
        ((void **)blocks[i])[mixed_size(i) / 8 - 1] = batch_object(b, i);
    cycle();
    cycle();
    cr_assert_eq(batch_dead(b), 0);
}

Test(attributes, a_block_can_become_a_root_and_back)
{
    struct batch *referents = batch_new("referents", COUNT);
    FILL(blocks, GC_malloc(mixed_size(i)));
    set_all(TAMIS_SCANNED);
    for (size_t i = 0; i < COUNT; i++)
        *(void **)blocks[i] = batch_object(referents, i);
    struct batch *b = watch(blocks);
    drop(blocks, COUNT);
    many_cycles();
    cr_assert(batch_dead(b) == 0 && batch_dead(referents) == 0);

    FILL(blocks, GC_REVEAL_POINTER(b->link[i]));
    set_all(USUAL);
    many_cycles();
    cr_assert(batch_dead(b) == 0 && batch_dead(referents) == 0 && GC_get_non_gc_bytes() == 0);
    drop(blocks, COUNT);
    check_reclaimed(referents);
}

Test(attributes, a_new_uncollectable_block_that_becomes_collectable_keeps_its_referents)
{
    GC_gcollect();
    struct batch *b = batch_new("referents", COUNT);
    FILL(blocks, GC_malloc_uncollectable(mixed_size(i)));
    for (size_t i = 0; i < COUNT; i++)
        *(void **)blocks[i] = batch_object(b, i);
    set_all(USUAL);
    cycle();
    cr_assert_eq(batch_dead(b), 0);
    drop(blocks, COUNT);
    check_reclaimed(b);
}

Test(attributes, a_typed_block_can_be_scanned_whole_and_typed_again)
{
    FILL(blocks, allocate_typed(mixed_size(i)));
    set_all(USUAL);
    check_words(blocks, "pp");
    set_all(USUAL | TAMIS_TYPED);
    check_words(blocks, "-p");
}

Test(attributes, changed_ones_are_kept_by_realloc_and_not_by_the_next_tenant)
{
    static slot tenants[COUNT];
    FILL(blocks, GC_malloc_atomic(mixed_size(i)));
    set_all(USUAL);
    FILL(blocks, GC_realloc(blocks[i], 3 * mixed_size(i)));
    FILL(tenants, GC_malloc_atomic(mixed_size(i)));
    check_words(blocks, "pppppp");
    check_words(tenants, "--");
}
