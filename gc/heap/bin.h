// Bins: the cells of one kind and class that a thread has freed by hand, for its own reuse.
//
// A cell in a bin is TAM_STATE_BINNED, so a collection leaves it alone wherever it is. It is
// cleared when it is taken, not when it is given: the size is then known early, and it may never be
// taken. Both change the state of a cell on a page that the thread does not own, which
// gc/alloc/edit.h has the rules for.
#pragma once

#include "gc/heap/object.h"
#include "gc/os/bytes.h"

struct tam_bin {
    void *first;
    size_t bytes;
};

// Makes it no object, and yet no free space: markers and sweeps leave it alone.
TAM_INLINE void tam_cell_hide(struct tam_object object)
{
    tam_state_store(object.begin, TAM_STATE_BINNED | (object.state & TAM_LENGTH_MASK));
}

TAM_INLINE void tam_bin_give(struct tam_bin *bin, struct tam_object object)
{
    tam_cell_hide(object);
    tam_compiler_barrier(); // From here on, sweeping leaves the page touched.
    if (!__atomic_load_n(&object.page->touched, __ATOMIC_RELAXED))
        __atomic_store_n(&object.page->touched, true, __ATOMIC_RELAXED);
    *(void **)object.begin = bin->first;
    tam_compiler_barrier(); // A forked child walks the list as it finds it.
    bin->first = object.begin;
    bin->bytes += object.bytes;
}

// For a bin that has a cell. That is still binned.
TAM_INLINE void *tam_bin_unlink(struct tam_bin *bin, size_t cell_bytes)
{
    void **cell = bin->first;
    bin->first = *cell;
    __builtin_prefetch(bin->first); // It may have been freed long ago.
    bin->bytes -= cell_bytes;
    tam_compiler_barrier();
    return cell;
}

// Takes one cell from a bin that has any. `state_bias` is tam_space_state_bias().
TAM_INLINE void *tam_bin_take(struct tam_bin *bin, size_t cell_bytes, uintptr_t state_bias,
                              unsigned state)
{
    void *cell = tam_bin_unlink(bin, cell_bytes);
    if (tam_state_sort(state) != TAM_SORT_LEAF)
        tam_clear(cell, cell_bytes);
    tam_compiler_barrier();
    __atomic_store_n((uint8_t *)(state_bias + ((uintptr_t)cell >> TAM_GRANULE_SHIFT)),
                     (uint8_t)state, __ATOMIC_RELAXED);
    tam_compiler_barrier();
    return cell;
}
