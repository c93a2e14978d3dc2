// Bins: the cells of one kind and class that a thread has freed by hand, for its own reuse.
//
// A cell in a bin is TAM_STATE_CACHED, so a collection leaves it alone wherever it is. It is
// cleared when it is taken, not when it is given: the size is then known early, and it may never be
// taken.
#pragma once

#include "gc/heap/run.h"

struct tam_bin {
    void *first;
    size_t bytes;
};

// What does not fit waits for a sweep, which makes it available to every thread.
#define TAM_BIN_BYTES (64 * TAM_KIB)

TAM_INLINE void tam_bin_give(struct tam_bin *bin, struct tam_object object)
{
    tam_state_store(object.begin, TAM_STATE_CACHED);
    tam_compiler_barrier(); // From here on, sweeping leaves the block touched.
    if (!__atomic_load_n(&object.block->touched, __ATOMIC_RELAXED))
        __atomic_store_n(&object.block->touched, true, __ATOMIC_RELAXED);
    *(void **)object.begin = bin->first;
    tam_compiler_barrier(); // A forked child walks the list as it finds it.
    bin->first = object.begin;
    bin->bytes += object.bytes;
}

// Takes and clears one cell from a bin that has any. `states` is tam_space_state_bias().
TAM_INLINE void *tam_bin_take_cleared(struct tam_bin *bin, size_t cell_bytes, uintptr_t states,
                                      unsigned state)
{
    void **cell = bin->first;
    bin->first = *cell;
    bin->bytes -= cell_bytes;
    tam_compiler_barrier();
    tam_clear(cell, cell_bytes);
    tam_compiler_barrier();
    __atomic_store_n((uint8_t *)(states + ((uintptr_t)cell >> TAM_GRANULE_SHIFT)), (uint8_t)state,
                     __ATOMIC_RELAXED);
    tam_compiler_barrier();
    return cell;
}

// Cells that need no clearing all move to an empty run, where they are faster to take.
TAM_INLINE void tam_bin_pour(struct tam_bin *bin, struct tamis_run *run)
{
    void *cells = bin->first;
    *bin = (struct tam_bin){0};
    tam_compiler_barrier();
    run->free = cells;
}
