// Allocation of any kind and size. Any of these may initialise the collector, collect and run
// finalizers, so no lock may be held.
#pragma once

#include "gc/cycle/cache.h"

struct tam_request {
    size_t bytes; // Without padding.
    unsigned kind;
    size_t alignment;   // A power of two, or 0.
    const void *prefix; // What the object starts as a copy of.
    size_t prefix_bytes;
};

// Returns NULL if memory is exhausted even after a last full collection.
void *tam_try_allocate(const struct tam_request *request);

// What the program gets instead of an object: its own callback decides.
TAM_COLD void *tam_out_of_memory(size_t bytes);

// Uncollectable objects are counted in a variable of Boehm's interface. It is only a statistic, so
// the race when a second thread first allocates does no harm.
TAM_INLINE void tam_count_pinned(ptrdiff_t bytes)
{
    if (!tam_several_caches)
        GC_non_gc_bytes += (GC_word)bytes;
    else if (bytes)
        __atomic_fetch_add(&GC_non_gc_bytes, (GC_word)bytes, __ATOMIC_RELAXED);
}

// The run has a cell.
TAM_INLINE void *tam_take_cell(struct tamis_run *run, unsigned size_class)
{
    if (tam_state_is_pinned(run->state))
        tam_count_pinned(tam_classes[size_class].cell_bytes);
    return tamis_run_take_(run, tam_space_state_bias(), true);
}

// Returns NULL unless a run has a cell ready. The size includes any padding.
TAM_INLINE void *tam_take(size_t cell_bytes, unsigned kind)
{
    if (tam_unlikely(cell_bytes > TAM_MAX_CELL))
        return NULL;
    unsigned size_class = tam_class_for(cell_bytes);
    struct tamis_run *run = tam_cache_fast_run(kind, size_class);
    return tam_likely(run && run->free) ? tam_take_cell(run, size_class) : NULL;
}

TAM_INLINE size_t tam_padded(size_t bytes)
{
    return tam_min(bytes, SIZE_MAX / 2) + tam_padding;
}

// For any kind and size.
void *tam_allocate_any(size_t bytes, unsigned kind);

// Fastest for small objects of the two common kinds.
TAM_INLINE void *tam_allocate(size_t bytes, unsigned kind)
{
    void *object =
        kind <= TAM_KIND_SCANNED ? tamis_take_(tam_my_allocator, bytes, (int)kind) : NULL;
    return tam_likely(object) ? object : tam_allocate_any(bytes, kind);
}

// Stores in *list one or more objects of at least `cell_bytes`, linked through their first words,
// or NULL if memory is exhausted.
void tam_allocate_many(size_t cell_bytes, unsigned kind, void **list);

// Collects if the pacer says that this much more memory calls for it, and returns whether it did.
bool tam_allocate_pace(size_t bytes);
// Enters memory that has been taken from the heap in the ledger and the pacer. Needs the lock.
void tam_allocate_account(size_t bytes);
