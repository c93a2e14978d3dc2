// The steps that all marking loops share: claiming an object, and pushing it.
#pragma once

#include "gc/mark/displacement.h"
#include "gc/mark/filter.h"

enum {
    TAM_GRANULE_WORDS = TAM_GRANULE / sizeof(tam_word),
    TAM_MAX_FILTERED_WORDS = 256, // An object up to this long stays in the pipeline.
    TAM_BATCH_WORDS = TAM_BATCH * TAM_MAX_SHORT_SHAPE * TAM_GRANULE_WORDS,
    TAM_FLUSH_WORDS = 512, // Longer objects are flushed early, to find no more than about this.
    TAM_MAX_FOUND = TAM_BATCH_WORDS + TAM_FLUSH_WORDS + TAM_MAX_FILTERED_WORDS + TAM_FILTER_SLACK,
    TAM_NARROW = 6,            // Up to this many waiting objects, following a chain is faster.
    TAM_STEPS_PER_POLL = 1024, // Objects scanned between looks at what other markers want.
};

// Copied to locals, as the compiler must assume that storing a state changes anything in memory.
struct tam_view {
    uintptr_t base;
    size_t bytes;
    uint8_t *states;
    unsigned colour;
    bool careful;
    bool total;             // Every interior pointer counts. A constant in each copy of the loops.
    unsigned first_granule; // Otherwise: a bit for each offset in it that counts.
};

TAM_INLINE struct tam_view tam_view_for(bool total, bool careful)
{
    return (struct tam_view){
        .base = tam_space.base,
        .bytes = __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE),
        .states = tam_space.states,
        .colour = tam_space.colour,
        .careful = careful,
        .total = total,
        .first_granule = (uint16_t)tam_displacements[0],
    };
}

TAM_INLINE unsigned tam_view_state(const struct tam_view *view, size_t granule)
{
    return __atomic_load_n(&view->states[granule], __ATOMIC_RELAXED);
}

TAM_INLINE const tam_word *tam_view_words(const struct tam_view *view, size_t granule)
{
    return (const tam_word *)(view->base + granule * TAM_GRANULE);
}

// One test for both exceptions: subtracting 1 gives a free state every colour, and leaves the
// colour of any other as it is.
TAM_INLINE bool tam_is_unmarked_object(const struct tam_view *view, unsigned state)
{
    return !((state - 1) & view->colour);
}

// Returns the shape, or 0 if there is no longer an unmarked object.
TAM_INLINE unsigned tam_paint_carefully(uint8_t *place, unsigned colour)
{
    for (uint8_t state = __atomic_load_n(place, __ATOMIC_RELAXED); !((state - 1U) & colour);)
        if (__atomic_compare_exchange_n(place, &state, (uint8_t)(tam_state_shape(state) | colour),
                                        true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return tam_state_shape(state);
    return 0;
}

// A stretch of a long object, all of which leads to it. The program may free the object meanwhile,
// and the class may then be that of a new cell that starts a little earlier: hence the margin.
TAM_INLINE struct tam_host tam_host_at(size_t granule)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE); // A new cell's class is stored before its state.
    size_t granules = tam_cell_granules(granule, TAM_LENGTH_LONG);
    return (struct tam_host){granule, tam_saturating_sub(granules, TAM_LENGTH_LONG - 1)};
}

// As tam_claim below, for one of several offsets that were all read before the first is claimed.
// Slices of one buffer tend to come together, and the way back to its start is long. So `host`
// remembers the last such buffer. It is NULL unless every interior pointer counts.
TAM_INLINE bool tam_claim_in_series(const struct tam_view *view, uintptr_t offset, size_t *granule,
                                    unsigned *shape, struct tam_host *host)
{
    *granule = offset >> TAM_GRANULE_SHIFT;
    unsigned state = tam_view_state(view, *granule);
    if (tam_unlikely(!tam_is_unmarked_object(view, state))) {
        if (state != TAM_STATE_FREE || (host && *granule - host->begin < host->granules))
            return false;
        *granule = tam_cell_around(*granule);
        state = tam_view_state(view, *granule);
        if (host && (state & TAM_LENGTH_MASK) == TAM_LENGTH_LONG)
            *host = tam_host_at(*granule);
        if (!tam_is_unmarked_object(view, state) ||
            !(view->total ||
              tam_displacement_counts(offset - *granule * TAM_GRANULE, TAM_REACH_HEAP)))
            return false;
    } else if (!view->total && tam_unlikely(!(view->first_granule >> offset % TAM_GRANULE & 1))) {
        return false;
    }
    if (tam_unlikely(view->careful))
        return (*shape = tam_paint_carefully(&view->states[*granule], view->colour));
    *shape = tam_state_shape(state);
    __atomic_store_n(&view->states[*granule], (uint8_t)(*shape | view->colour), __ATOMIC_RELAXED);
    return true;
}

// If this offset in the heap keeps an unmarked object alive, marks that, stores its first granule
// and its shape, and returns true.
TAM_INLINE bool tam_claim(const struct tam_view *view, uintptr_t offset, size_t *granule,
                          unsigned *shape)
{
    return tam_claim_in_series(view, offset, granule, shape, NULL);
}

TAM_COLD void tam_marker_grow_stack(struct tam_marker *marker);

// Returns the top of the stack, with room above it for a batch.
TAM_INLINE tam_grey *tam_open_stack(struct tam_marker *marker)
{
    if (tam_unlikely((marker->stack.count + TAM_MAX_FOUND) * sizeof(tam_grey) >
                     marker->stack.mapped_bytes))
        tam_marker_grow_stack(marker);
    return marker->stack.items + marker->stack.count;
}

TAM_INLINE void tam_close_stack(struct tam_marker *marker, const tam_grey *top)
{
    marker->stack.count = (size_t)(top - marker->stack.items);
}

// Claims and pushes what a filter has found. The list has room for TAM_MAX_FOUND.
void tam_mark_found(struct tam_marker *marker, bool total, uintptr_t *found, size_t count);
