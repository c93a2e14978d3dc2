// malloc's memory in young and concurrent collections, which read only what has changed of it.
#include "tests/support/modes.h"

#include <sys/mman.h>
#include <tamis.h>

enum { BLOCKS = 600 };

static slot *blocks[BLOCKS];
static slot ballast;

static size_t words_of(size_t i)
{
    return i % 200 == 0 ? 3 * MIB / sizeof(slot) : (size_t)2 << i % 14;
}

OUTLINE void store(struct batch *batch, size_t i)
{
    blocks[i][words_of(i) - 1] = batch_object(batch, i);
}

static void resize(size_t i, size_t words)
{
    slot *resized = realloc((void *)blocks[i], words * sizeof(slot));
    CHECK(resized, "realloc failed");
    blocks[i] = resized;
}

// The changes are spread over several collections, so that some fall into each phase.
IN_EACH_MODE(malloc_pauses, blocks_are_filled_moved_and_freed_meanwhile)
{
    start_in(*mode);
    ballast = GC_MALLOC(16 * MIB);
    struct batch *batch = batch_new("blocks from malloc", BLOCKS);
    for (size_t i = 0; i < BLOCKS; i++)
        resize(i, words_of(i));
    pass_collections(3);
    for (size_t i = 0; i < BLOCKS; i++) {
        store(batch, i);
        resize(i / 2, (i % 2 ? 1 : 40) * words_of(i / 2));
        for (int step = 0; step < 20; step++)
            allocate_a_little();
    }
    pass_collections(2);
    for (size_t i = 0; i < BLOCKS; i++)
        check_object(batch, i, blocks[i][words_of(i) - 1]);
    for (size_t i = 0; i < BLOCKS; i++)
        if (i % 20 != 1)
            free((void *)blocks[i]);
    check_dies_unasked(batch, BLOCKS);
}

Test(malloc_pauses, untouched_pages_are_not_read, .timeout = 300)
{
    enum { BYTES = 24 << 20, PAGE = 4096 };
    start_in(CONCURRENT);
    unsigned char *block = aligned_alloc(65536, BYTES);
    static unsigned char is_resident[BYTES / PAGE];
    block[0] = 1;
    GC_gcollect();
    pass_collections(3);
    cr_assert_eq(mincore(block, BYTES, is_resident), 0);
    size_t resident = 0;
    for (size_t i = 0; i < BYTES / PAGE; i++)
        resident += is_resident[i] & 1;
    cr_assert_lt(resident, BYTES / PAGE / 4);
    free(block);
}
