// Seeing every block from malloc come and go.
//
// No lock is held in a callback, and errno is put back afterwards. What a callback allocates or
// frees itself is not observed, and has the tag 0. A realloc is a release and then an allocation,
// even if the block stays where it is.
#pragma once

#include "gc/os/base.h"

struct tam_malloc_observer {
    // `bytes` is what was asked for, and frame[1] is the return address into the function that
    // asked. Returns the block's tag. That is kept just after it, where an overrun can spoil it.
    uint64_t (*allocated)(void *block, size_t bytes, void *const *frame);
    void (*freed)(void *block, uint64_t tag); // May be NULL.
};

// Only as the mode is chosen: see mode.c.
void tam_malloc_observe(const struct tam_malloc_observer *observer);
