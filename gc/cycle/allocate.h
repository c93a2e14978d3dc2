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

void *tam_allocate_slowly(size_t bytes, unsigned kind);

// Uncollectable objects are counted in a variable of Boehm's interface.
TAM_INLINE void tam_count_pinned(ptrdiff_t bytes)
{
    __atomic_fetch_add(&GC_non_gc_bytes, (GC_word)bytes, __ATOMIC_RELAXED);
}

TAM_INLINE void *tam_allocate(size_t bytes, unsigned kind)
{
    void *object =
        kind <= TAM_KIND_SCANNED ? tamis_take_(tam_my_allocator, bytes, (int)kind) : NULL;
    return tam_likely(object) ? object : tam_allocate_slowly(bytes, kind);
}

// Stores in *list one or more objects of at least `cell_bytes`, linked through their first words,
// or NULL if memory is exhausted.
void tam_allocate_many(size_t cell_bytes, unsigned kind, void **list);

// Collects if the pacer says that this much more memory calls for it, and returns whether it did.
bool tam_allocate_pace(size_t bytes);
// Enters memory that has been taken from the heap in the ledger and the pacer. Needs the lock.
void tam_allocate_account(size_t bytes);
