// Allocation of any kind and size. Any of these may initialise the collector, collect and run
// finalizers, so no lock may be held.
//
// A request takes the first of three ways that can serve it:
//   1. tamis_take_ or tam_take_short, inline: a short cell that fits in the thread's current hole,
//      of which gc/alloc/sites.h may choose one of two.
//   2. tam_allocate_any: any cell from the thread's bins, or from the pages that it owns.
//   3. tam_try_allocate, in gc/alloc/refill.c: all else, with locks and perhaps a collection. That
//      includes each cell that comes from gc/alloc/commons.h.
#pragma once

#include "gc/alloc/bins.h"
#include "gc/alloc/sites.h"
#include "gc/mark/layout.h"

struct tam_request {
    size_t bytes; // Without padding.
    unsigned kind;
    size_t alignment;   // A power of two, or 0.
    const void *prefix; // What the object starts as a copy of.
    size_t prefix_bytes;
    bool is_brief; // A cell that is expected to die young.
};

// Returns NULL if memory is exhausted even after a last full collection.
void *tam_try_allocate(const struct tam_request *request);

// Way 2 alone. The size includes padding. NULL if the thread has no such cell at hand.
void *tam_take(size_t bytes, unsigned kind);

// Way 2, then way 3, and if that fails the program's out-of-memory callback.
void *tam_allocate_any(size_t bytes, unsigned kind);

// The same for a scanned object at a multiple of a power of two above the granule. What the
// callback gives may not be aligned.
void *tam_allocate_aligned(size_t bytes, size_t alignment);

// Faster forms of tam_allocate_any for the two common kinds, once way 1 has failed.
void *tam_allocate_leaf(size_t bytes);
void *tam_allocate_scanned(size_t bytes);

TAM_INLINE size_t tam_padded(size_t bytes)
{
    return tam_min(bytes, SIZE_MAX / 2) + tam_padding;
}

// For a cell that fits.
TAM_INLINE void *tam_take_from_run(struct tam_cache *cache, struct tam_run *run,
                                   unsigned size_class, size_t bytes)
{
    if (tam_unlikely(tam_state_is_uncollectable(run->state)))
        cache->uncollectable_bytes += bytes;
    return tam_run_take(run, size_class, bytes, cache->inline_part.states);
}

// Way 1 for a kind that has no bins. The size includes padding.
TAM_INLINE void *tam_take_short(size_t bytes, unsigned kind)
{
    struct tam_cache *cache = tam_cache_for_speed();
    struct tam_supply *supply = cache->supplies[kind];
    if (bytes - 1 >= TAMIS_INLINE_LIMIT || !supply)
        return NULL;
    struct tam_run *run = &supply->runs[TAM_TIER_SHORT];
    bytes = tam_align_up(bytes, TAM_GRANULE);
    return tam_run_fits(run, bytes)
               ? tam_take_from_run(cache, run, (unsigned)(bytes / TAM_GRANULE), bytes)
               : NULL;
}

// Fastest for short objects of the two common kinds.
TAM_INLINE void *tam_allocate(size_t bytes, unsigned kind)
{
    void *object = kind <= TAM_KIND_SCANNED  ? tamis_take_(tam_my_allocator, bytes, (int)kind)
                   : kind >= TAM_PLAIN_KINDS ? tam_take_short(tam_padded(bytes), kind)
                                             : NULL;
    if (tam_likely(object))
        return object;
    return kind == TAM_KIND_SCANNED ? tam_allocate_scanned(bytes)
           : kind == TAM_KIND_LEAF  ? tam_allocate_leaf(bytes)
                                    : tam_allocate_any(bytes, kind);
}

// The same for a call of the program's, by kind and by whether its site is brief.
void *tam_allocate_leaf_at(size_t bytes, const void *caller);
void *tam_allocate_scanned_at(size_t bytes, const void *caller);
void *tam_allocate_brief_leaf_at(size_t bytes, const void *caller);
void *tam_allocate_brief_scanned_at(size_t bytes, const void *caller);

// tam_allocate for one of the two common kinds, to be inlined in a function that the program calls.
TAM_INLINE void *tam_allocate_for_caller(size_t bytes, unsigned kind)
{
    struct tamis_allocator *allocator = tam_my_allocator;
    bool is_leaf = kind == TAM_KIND_LEAF;
    // The test of the size that is needed anyway also says whether to look at the site.
    if (tam_likely(bytes - 1 < tam_siteless_sizes)) {
        if (bytes - 1 >= TAMIS_INLINE_LIMIT - 1)
            __builtin_unreachable();
    } else if (tam_brief_sites[tam_site_of(TAM_CALLER, bytes)]) {
        struct tamis_hole *hole = &tam_cache_for_speed()->brief_holes[kind];
        void *object = tamis_take_from_(allocator, hole, bytes, (int)kind);
        return tam_likely(object) ? object
               : is_leaf          ? tam_allocate_brief_leaf_at(bytes, TAM_CALLER)
                                  : tam_allocate_brief_scanned_at(bytes, TAM_CALLER);
    }
    void *object = tamis_take_(allocator, bytes, (int)kind);
    return tam_likely(object) ? object
           : is_leaf          ? tam_allocate_leaf_at(bytes, TAM_CALLER)
                              : tam_allocate_scanned_at(bytes, TAM_CALLER);
}

// What the program gets instead of an object: its own callback decides.
TAM_COLD void *tam_out_of_memory(size_t bytes);
// For a resize: the callback's result is made to start with the old contents.
TAM_COLD void *tam_out_of_memory_copying(size_t bytes, const void *prefix, size_t prefix_bytes);

TAM_INLINE enum tam_tier tam_first_tier(unsigned size_class, bool is_brief)
{
    if (size_class < TAM_LENGTH_LONG)
        return is_brief ? TAM_TIER_BRIEF : TAM_TIER_SHORT;
    return is_brief ? TAM_TIER_FRESH : TAM_TIER_LONG;
}

// For a plain kind's bin that has a cell, which the thread may edit. It finishes that edit.
TAM_INLINE void *tam_take_from_bin(struct tam_cache *cache, unsigned kind, unsigned size_class,
                                   size_t bytes)
{
    static const uint8_t states[TAM_PLAIN_KINDS] = {
        [TAM_KIND_LEAF] = TAM_SORT_LEAF,
        [TAM_KIND_SCANNED] = TAM_SORT_SCANNED,
        [TAM_KIND_UNCOLLECTABLE_SCANNED] = TAM_UNCOLLECTABLE | TAM_SORT_SCANNED,
        [TAM_KIND_UNCOLLECTABLE_LEAF] = TAM_UNCOLLECTABLE | TAM_SORT_LEAF,
    };
    cache->reused_bytes += bytes;
    cache->uncollectable_bytes += kind >= TAM_KIND_UNCOLLECTABLE_SCANNED ? bytes : 0;
    void *cell = tam_bin_take(&cache->bins->of[kind][size_class], bytes, cache->inline_part.states,
                              states[kind] | tam_length_for(size_class));
    tam_edit_finish(cache);
    return cell;
}

// Stores in *list one or more objects of at least `cell_bytes`, linked through their first words,
// or NULL if memory is exhausted.
void tam_allocate_many(size_t cell_bytes, unsigned kind, void **list);

// NULL if memory is exhausted. The trailer also serves as padding.
TAM_INLINE void *tam_try_allocate_typed(size_t bytes, struct tam_layout layout)
{
    size_t total = tam_min(bytes, SIZE_MAX / 2) + tam_layout_trailer_bytes(layout);
    char *begin = tam_take_short(total, TAM_KIND_TYPED);
    if (tam_likely(begin)) {
        tam_layout_write(begin + tam_align_up(total, TAM_GRANULE), layout);
        return begin;
    }
    begin = tam_take(total, TAM_KIND_TYPED);
    if (tam_likely(begin)) {
        tam_layout_write(begin + tam_class_bytes(tam_class_for(total)), layout);
        return begin;
    }
    begin = tam_try_allocate(
        &(struct tam_request){.bytes = total - tam_padding, .kind = TAM_KIND_TYPED});
    if (begin)
        tam_layout_write(begin + tam_object_starting_at(begin).bytes, layout);
    return begin;
}
