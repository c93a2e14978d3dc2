// Allocation of any kind and size. Any of these may initialise the collector, collect and run
// finalizers, so no lock may be held.
#pragma once

#include "gc/alloc/cache.h"
#include "gc/mark/layout.h"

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
// The same for a resize, whose result must start with the old contents.
TAM_COLD void *tam_out_of_memory_copying(size_t bytes, const void *prefix, size_t prefix_bytes);

// Returns NULL unless the thread has a cell ready.
TAM_INLINE void *tam_take_from(unsigned kind, unsigned size_class, size_t cell_bytes)
{
    struct tam_cache *cache = tam_cache_for_speed();
    struct tam_shelf shelf = tam_cache_shelf(cache, kind);
    return tam_likely(shelf.runs) ? tam_cache_take(cache, shelf, size_class, cell_bytes) : NULL;
}

// The same for any size, padding included.
TAM_INLINE void *tam_take(size_t bytes, unsigned kind)
{
    if (tam_unlikely(bytes > TAM_MAX_CELL))
        return NULL;
    unsigned size_class = tam_class_for(bytes);
    return tam_take_from(kind, size_class, tam_classes[size_class].cell_bytes);
}

TAM_INLINE size_t tam_padded(size_t bytes)
{
    return tam_min(bytes, SIZE_MAX / 2) + tam_padding;
}

// For any kind and size.
void *tam_allocate_any(size_t bytes, unsigned kind);

// The same for a kind that is known, and looking in the bin first.
void *tam_allocate_scanned(size_t bytes);
void *tam_allocate_pinned_scanned(size_t bytes);

// Fastest for small objects of the two common kinds.
TAM_INLINE void *tam_allocate(size_t bytes, unsigned kind)
{
    void *object =
        kind <= TAM_KIND_SCANNED ? tamis_take_(tam_my_allocator, bytes, (int)kind) : NULL;
    if (tam_likely(object))
        return object;
    return kind == TAM_KIND_SCANNED          ? tam_allocate_scanned(bytes)
           : kind == TAM_KIND_PINNED_SCANNED ? tam_allocate_pinned_scanned(bytes)
                                             : tam_allocate_any(bytes, kind);
}

// Stores in *list one or more objects of at least `cell_bytes`, linked through their first words,
// or NULL if memory is exhausted.
void tam_allocate_many(size_t cell_bytes, unsigned kind, void **list);

// Collects if the pacer says that this much more memory calls for it, and returns whether it did.
bool tam_allocate_pace(size_t bytes);
// Enters memory that has been taken from the heap in the ledger and the pacer. Needs the lock.
void tam_allocate_account(size_t bytes);

// NULL if memory is exhausted. The trailer also serves as padding.
TAM_INLINE void *tam_try_allocate_typed(size_t bytes, struct tam_layout layout)
{
    size_t total = tam_min(bytes, SIZE_MAX / 2) + tam_layout_trailer_bytes(layout);
    char *begin = tam_take(total, TAM_KIND_TYPED);
    if (tam_likely(begin)) {
        tam_layout_write(begin + tam_classes[tam_class_for(total)].cell_bytes, layout);
        return begin;
    }
    begin = tam_try_allocate(
        &(struct tam_request){.bytes = total - tam_padding, .kind = TAM_KIND_TYPED});
    if (begin)
        tam_layout_write(begin + tam_object_starting_at(begin).bytes, layout);
    return begin;
}
