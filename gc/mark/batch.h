// The first stage of the marking pipeline: taking objects off the stack, and asking for their
// memory.
#pragma once

#include "gc/mark/claim.h"

enum { TAM_GRANULES_IN_TWO_LINES = 5 }; // The most that fit wherever they start.

// The objects that have left the stack together, sorted by how they are scanned.
struct tam_batch {
    tam_grey shorts[TAM_BATCH];
    tam_grey others[TAM_BATCH];
    size_t short_count;
    size_t other_count;
};

TAM_INLINE bool tam_grey_is_long(tam_grey grey)
{
    return (grey & TAM_LENGTH_MASK) == TAM_LENGTH_LONG;
}

// The first and last lines of a short object, and those of a long one's first part.
TAM_INLINE void tam_prefetch_ends(const struct tam_view *view, tam_grey grey)
{
    const char *object = (const char *)tam_view_words(view, tam_grey_granule(grey));
    __builtin_prefetch(object);
    __builtin_prefetch(object + (grey & TAM_LENGTH_MASK) * TAM_GRANULE - 1);
}

// The lines between those. Takes no branch on the object's size.
TAM_INLINE void tam_prefetch_middle(const struct tam_view *view, tam_grey grey)
{
    const char *object = (const char *)tam_view_words(view, tam_grey_granule(grey));
    size_t quarter = (grey & TAM_LENGTH_MASK) * (TAM_GRANULE / 4);
    __builtin_prefetch(object + quarter);
    __builtin_prefetch(object + 2 * quarter);
    __builtin_prefetch(object + 3 * quarter);
}

// What says how to scan an object that is long or described.
TAM_INLINE void tam_prefetch_entries(const struct tam_view *view, tam_grey grey)
{
    size_t granule = tam_grey_granule(grey);
    __builtin_prefetch(&tam_space.pages[granule / TAM_PAGE_GRANULES]);
    if (tam_grey_is_long(grey)) {
        __builtin_prefetch(tam_class_at(granule));
        __builtin_prefetch(&view->states[granule]);
    }
}

// As much of any object as stays in the pipeline.
TAM_INLINE void tam_prefetch_whole(const struct tam_view *view, tam_grey grey)
{
    tam_prefetch_ends(view, grey);
    if ((grey & TAM_LENGTH_MASK) <= TAM_GRANULES_IN_TWO_LINES)
        return;
    tam_prefetch_middle(view, grey);
    if (!tam_grey_is_long(grey))
        return;
    size_t granule = tam_grey_granule(grey);
    size_t granules = tam_min(tam_class_granules[*tam_class_at(granule)],
                              TAM_MAX_FILTERED_WORDS / TAM_GRANULE_WORDS);
    const char *object = (const char *)tam_view_words(view, granule);
    for (ptrdiff_t at = (ptrdiff_t)granules * TAM_GRANULE - 1; at >= TAM_LENGTH_LONG * TAM_GRANULE;
         at -= TAM_CACHE_LINE)
        __builtin_prefetch(object + at);
}

// Asks for the objects' memory too, unless the filter will.
TAM_INLINE void tam_batch_pop(struct tam_marker *marker, const struct tam_view *view,
                              struct tam_batch *batch)
{
    const size_t count = tam_min(marker->stack.count, marker->feed.objects);
    const size_t fetched = tam_min(count, marker->feed.fetched);
    const tam_grey *top = marker->stack.items + marker->stack.count;
    // Sums that carry into the higher bits of the shape if any object is not short, or not small.
    tam_grey past_short = 0, past_small = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < fetched; i++) {
        tam_grey grey = batch->shorts[i] = *--top;
        tam_prefetch_ends(view, grey);
        past_short |= grey + (15 - TAM_MAX_SHORT_SHAPE);
        past_small |= grey + (7 - TAM_GRANULES_IN_TWO_LINES);
    }
    for (size_t i = 0; tam_grey_shape(past_small) > 7 && i < fetched; i++)
        tam_prefetch_middle(view, batch->shorts[i]);
#pragma GCC unroll 4
    for (size_t i = fetched; i < count; i++)
        past_short |= (batch->shorts[i] = *--top) + (15 - TAM_MAX_SHORT_SHAPE);
    size_t shorts = tam_grey_shape(past_short) > 15 ? 0 : count;
    for (size_t i = shorts; i < count; i++) {
        tam_grey grey = batch->shorts[i];
        batch->shorts[shorts] = batch->others[i - shorts] = grey;
        shorts += tam_grey_shape(grey) <= TAM_MAX_SHORT_SHAPE;
    }
    batch->short_count = shorts;
    batch->other_count = count - shorts;
    for (size_t i = 0; i < batch->other_count; i++) {
        tam_prefetch_entries(view, batch->others[i]);
        if (i < marker->feed.others_ahead)
            tam_prefetch_whole(view, batch->others[i]);
    }
    tam_close_stack(marker, top);
    tam_marker_count_steps(marker, count);
}
