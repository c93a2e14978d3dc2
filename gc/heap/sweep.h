// Sweeping reads and writes only the side tables. It frees empty blocks and lists those with room;
// a dead object's memory is first touched when a run lists its cell.
#pragma once

#include "gc/heap/block.h"

enum tam_sweep {
    TAM_SWEEP_ALL,       // After full marking. Threads are stopped.
    TAM_SWEEP_YOUNG,     // After young marking. Threads are stopped.
    TAM_SWEEP_HAND_FREED // Without marking, and with threads running: no object dies.
};

// Bytes in allocated cells.
struct tam_census {
    size_t scanned;
    size_t leaf;
    size_t exposed; // Of the scanned: those that a young collection would have to rescan.
};

TAM_INLINE size_t tam_census_total(struct tam_census census)
{
    return census.scanned + census.leaf;
}

// If `thrifty`, even a block's last free cell is offered for allocation. Needs the collector lock.
struct tam_census tam_sweep(enum tam_sweep sweep, bool thrifty);

// Whether a swept block is too full to be worth allocating from.
TAM_INLINE bool tam_block_is_dense(const struct tam_page *block)
{
    return (size_t)block->free_cells * 16 <= tam_block_cells(block);
}

// Whether a young collection may skip a swept block for as long as nothing is written to it. A mark
// procedure or a type's descriptor may lead to memory whose changes the kernel does not see.
TAM_INLINE bool tam_block_is_settled(const struct tam_page *block)
{
    return !block->touched && tam_block_is_dense(block) &&
           (block->kind == TAM_KIND_TYPED || !tam_kind_is_described(&tam_kinds[block->kind]));
}

// After marking was cut short: makes every collectable object young again.
void tam_sweep_erase_marks(void);
