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

// Takes a cell from a bin that has one, for a run that has none. Cells that need no clearing all
// move to the run, where they are faster to take. Adds the bytes that left the bin to *moved.
TAM_INLINE void *tam_bin_take(struct tam_bin *bin, struct tamis_run *run, size_t cell_bytes,
                              size_t *moved)
{
    void **cell = bin->first;
    void *rest = *cell;
    size_t bytes = run->cleared ? cell_bytes : bin->bytes;
    bin->bytes -= bytes;
    *moved += bytes;
    if (run->cleared) {
        bin->first = rest;
        tam_compiler_barrier();
        tam_cell_clear((char *)cell, cell_bytes);
    } else {
        bin->first = NULL;
        tam_compiler_barrier();
        run->free = rest;
    }
    tam_state_store(cell, run->state);
    tam_compiler_barrier();
    return cell;
}
