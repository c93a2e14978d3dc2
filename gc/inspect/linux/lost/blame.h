// Tells the blocks that were lost by themselves from those that were lost with another.
//
// A block is a direct leak if no other lost block points to it. Of a cycle that nothing else points
// into, one block is. Every other lost block is held by exactly one direct leak.
#pragma once

#include "gc/malloc/trace.h"

struct tam_lost_block {
    char *begin;
    size_t bytes;
    uint32_t stack;
    bool is_in_cycle; // Known only for a direct leak.
    size_t holder;    // The index of a direct leak: its own if it is one.
};

// All zeros to start with.
struct tam_lost_blocks {
    TAM_VECTOR(struct tam_lost_block) blocks;
    bool is_complete; // False if memory ran out.
};

// For tam_malloc_trace. Leaves out the blocks that the loader, or a parent process, allocated.
void tam_lost_blame(struct tam_malloc_trace *trace, void *lost_blocks);
