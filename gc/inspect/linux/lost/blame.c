// Two floods, each of which reads every block once. The first starts anew from each block that it
// has not met. No start leads to a later one, so if the second goes through them backwards, those
// that it has not met by then are the direct leaks.
#include "gc/inspect/linux/lost/blame.h"

#include "gc/heap/pool_chunk.h"
#include "gc/inspect/linux/lost/stacks.h"
#include "gc/os/table.h"
#include "roots/report.h"

#define NO_HOLDER SIZE_MAX

struct flood {
    struct tam_lost_blocks *lost;
    struct tam_table indexes; // From a block's start, in the tag.
    TAM_VECTOR(size_t) waiting;
    size_t start;
    bool has_left_start;
};

static void reach(struct flood *flood, size_t index)
{
    flood->lost->blocks.items[index].holder = flood->start;
    flood->lost->is_complete &= tam_vector_push(&flood->waiting, index);
}

static void scan(const struct tam_root *range, void *context)
{
    struct flood *flood = context;
    for (const tam_word *word = range->begin; word + 1 <= (const tam_word *)range->end; word++) {
        const char *begin = *word ? tam_malloc_block_reached_by(*word).begin : NULL;
        const struct tam_entry *entry =
            begin ? tam_table_find(&flood->indexes, (uintptr_t)begin) : NULL;
        if (!entry)
            continue;
        struct tam_lost_block *block = &flood->lost->blocks.items[entry->tag];
        if (block->holder == NO_HOLDER)
            reach(flood, entry->tag);
        // A block that only points into itself, as an empty list's head does, is no cycle to speak
        // of.
        else if (entry->tag == flood->start && flood->has_left_start)
            block->is_in_cycle = true;
    }
}

// False if the block has been met already.
static bool flood_from(struct flood *flood, size_t start)
{
    if (flood->lost->blocks.items[start].holder != NO_HOLDER)
        return false;
    flood->start = start;
    reach(flood, start);
    const struct tam_visit visit = {.visitor = scan, .context = flood};
    while (flood->waiting.count) {
        size_t index = flood->waiting.items[--flood->waiting.count];
        struct tam_lost_block block = flood->lost->blocks.items[index];
        flood->has_left_start = index != start;
        if (block.bytes < TAM_POOL_PAGE / 2)
            tam_report(&visit, TAM_ROOT_POOL, block.begin, block.begin + block.bytes);
        else // The program may have protected some of it.
            tam_report_sparse(tam_report_copy, &visit, TAM_ROOT_POOL, block.begin,
                              block.begin + block.bytes);
    }
    return true;
}

static bool add_block(struct flood *flood, struct tam_malloc_block block)
{
    if (tam_stack_is_foreign(block.stack))
        return true;
    struct tam_entry *entry = tam_table_add(&flood->indexes, (uintptr_t)block.begin);
    if (entry)
        entry->tag = (uint32_t)flood->lost->blocks.count;
    return entry && tam_vector_push(&flood->lost->blocks,
                                    (struct tam_lost_block){block.begin, block.bytes, block.stack,
                                                            false, NO_HOLDER});
}

void tam_lost_blame(struct tam_malloc_trace *trace, void *lost_blocks)
{
    struct tam_lost_blocks *lost = lost_blocks;
    struct flood flood = {.lost = lost, .indexes = {.entry_bytes = sizeof(struct tam_entry)}};
    TAM_VECTOR(size_t) starts = {0};
    lost->is_complete = true;
    for (size_t i = 0; lost->is_complete && i < trace->lost.count; i++)
        lost->is_complete = add_block(&flood, trace->lost.items[i]);
    for (size_t i = 0; lost->is_complete && i < lost->blocks.count; i++)
        if (flood_from(&flood, i) && !tam_vector_push(&starts, i))
            lost->is_complete = false;
    if (lost->is_complete) {
        for (size_t i = 0; i < lost->blocks.count; i++)
            lost->blocks.items[i].holder = NO_HOLDER;
        while (starts.count)
            flood_from(&flood, starts.items[--starts.count]);
    }
    tam_vector_free(&starts);
    tam_vector_free(&flood.waiting);
    tam_table_clear(&flood.indexes);
}
