// A block from malloc holds objects until it is freed or cut short, and not once it is used again.
// cc: gcc -fno-builtin -Wl,--no-as-needed,--undefined=malloc -ltamis-malloc
#include "blocks.h"

static slot *end_of(void *block, size_t bytes)
{
    return (slot *)((char *)block + bytes) - HELD;
}

// With live neighbours, the freed block's memory is still scanned.
static void check_until_freed(size_t bytes)
{
    void *before = must(malloc(bytes));
    void *block = must(malloc(bytes));
    void *after = must(malloc(bytes));
    struct batch *batch = hold("the end of a block", end_of(block, bytes), HELD);
    collect();
    check_held(batch, end_of(block, bytes));
    free(block);
    void *reused = must(malloc(bytes));
    check_reclaimed(batch);
    free(reused);
    free(before);
    free(after);
}

static void check_resized(size_t bytes)
{
    void *block = must(malloc(bytes));
    void *neighbour = must(malloc(bytes));
    struct batch *batch = hold("a block that grows", end_of(block, bytes), HELD);
    block = must(realloc(block, 40 * bytes));
    collect();
    check_held(batch, end_of(block, bytes));
    block = must(realloc(block, bytes));
    collect();
    check_held(batch, end_of(block, bytes));
    block = must(realloc(block, bytes - HELD * sizeof(slot) + 1));
    check_reclaimed(batch);
    free(block);
    free(neighbour);
}

// Enough for the blocks to be scanned as whole chunks, free space and all.
static void check_many(void)
{
    enum { COUNT = 30000 };
    static slot *blocks[COUNT];
    struct batch *batch = batch_new("small blocks", COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = must(malloc(16 + i % 700));
        blocks[i][i % 2] = batch_object(batch, i);
    }
    collect();
    for (size_t i = 0; i < COUNT; i++)
        check_object(batch, i, blocks[i][i % 2]);
    for (size_t i = 0; i < COUNT; i++)
        if (i % 32)
            free((void *)blocks[i]);
    check_reclaimed(batch);
}

int main(void)
{
    slot *early = must(calloc(HELD, sizeof *early));
    GC_INIT();
    struct batch *batch = hold("a block older than the collector", early, HELD);
    for (size_t i = 0; i < SORTS; i++) {
        check_until_freed(sorts_of_size[i]);
        check_resized(sorts_of_size[i]);
    }
    check_many();
    check_held(batch, early);
    return pass();
}
