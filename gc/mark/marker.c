// The marking loops.
//
// While there is plenty of work, objects go through a pipeline in batches: prefetch them, filter
// their words, drop those that point at marked objects, mark the rest. No stage branches on what it
// loads, so the cache misses of a whole batch overlap. A list offers one object at a time, and for
// that a plain loop lets the processor run ahead along the chain.
#include "gc/mark/marker.h"

#include "gc/mark/descriptor.h"
#include "gc/mark/displacement.h"
#include "gc/mark/filter.h"
#include "gc/mark/work.h"

#include <limits.h>

enum {
    WORDS_PER_GRANULE = TAM_GRANULE / sizeof(tam_word),
    MAX_OBJECT_WORDS = TAM_SHAPE_MAX_GRANULES * WORDS_PER_GRANULE,
    BATCH = 32,        // Objects in each stage.
    BATCH_WORDS = 512, // A batch ends early after this many words.
    MAX_FOUND = BATCH_WORDS + MAX_OBJECT_WORDS + 1,
    NARROW = 6,           // Up to this many waiting objects, the plain loop is faster.
    STEPS_PER_POLL = 512, // Objects scanned between looks at what other markers want.
    SHARED_SPAN_WORDS = 512,
};

#define MIN_STACK_BYTES (64 * TAM_KIB)

_Thread_local struct tam_marker *tam_my_marker;

// Copied to locals, as the compiler must assume that storing a state changes anything in memory.
struct view {
    uintptr_t base;
    size_t bytes;
    uint8_t *states;
    unsigned colour;
    unsigned first_granule; // A bit for each offset in it that counts.
    enum tam_reach reach;
};

TAM_INLINE struct view view_for(enum tam_reach reach)
{
    unsigned first_granule = tam_reach_is_total(reach) ? UINT_MAX : (unsigned)tam_displacements[0];
    return (struct view){tam_space.base,   tam_space.bytes, tam_space.states,
                         tam_space.colour, first_granule,   reach};
}

TAM_INLINE unsigned state_of(const struct view *view, uintptr_t offset)
{
    return __atomic_load_n(&view->states[offset >> TAM_GRANULE_SHIFT], __ATOMIC_RELAXED);
}

// Returns the offset of the object that this offset keeps alive, or 0.
static TAM_NOINLINE uintptr_t resolve_interior(uintptr_t offset, enum tam_reach reach)
{
    const char *begin = tam_object_kept_by(tam_space.base + offset, reach).begin;
    return begin ? (uintptr_t)begin - tam_space.base : 0;
}

// If the offset keeps an unmarked object alive, marks that, moves the offset into its first
// granule and returns its shape. Otherwise returns TAM_SHAPE_LEAF: there is nothing to scan.
TAM_INLINE unsigned claim(const struct view *view, uintptr_t *offset)
{
    unsigned state = state_of(view, *offset);
    if (tam_unlikely(state == TAM_STATE_FREE)) {
        *offset = resolve_interior(*offset, view->reach);
        if (!*offset)
            return TAM_SHAPE_LEAF;
        state = state_of(view, *offset);
    }
    if (state & view->colour || !(view->first_granule >> *offset % TAM_GRANULE & 1))
        return TAM_SHAPE_LEAF;
    unsigned shape = tam_state_shape(state);
    __atomic_store_n(&view->states[*offset >> TAM_GRANULE_SHIFT], (uint8_t)(shape | view->colour),
                     __ATOMIC_RELAXED);
    return shape;
}

static TAM_COLD void grow_stack(struct tam_marker *marker)
{
    if (tam_vector_reserve(&marker->stack, marker->stack.count + MAX_FOUND))
        return;
    // The dropped objects are marked, so a pass over the heap will find them again.
    marker->stack.count = 0;
    tam_work_note_loss();
}

// Returns the top of the stack, with room above it for a batch.
TAM_INLINE tam_grey *open_stack(struct tam_marker *marker)
{
    if (tam_unlikely((marker->stack.count + MAX_FOUND) * sizeof(tam_grey) >
                     marker->stack.mapped_bytes))
        grow_stack(marker);
    return marker->stack.items + marker->stack.count;
}

TAM_INLINE void close_stack(struct tam_marker *marker, const tam_grey *top)
{
    marker->stack.count = (size_t)(top - marker->stack.items);
}

TAM_INLINE tam_grey *mark_and_push(const struct view *view, tam_grey *top, uintptr_t offset)
{
    unsigned shape = claim(view, &offset);
    *top = tam_grey_at(offset, shape);
    return top + (shape != TAM_SHAPE_LEAF);
}

TAM_INLINE void mark_found(struct tam_marker *marker, const struct view *view, uintptr_t *found,
                           const uintptr_t *end)
{
    uintptr_t *unmarked_end = found;
#pragma GCC unroll 2
    for (const uintptr_t *at = found; at < end; at++) {
        uintptr_t offset = *at;
        *unmarked_end = offset;
        unmarked_end += !(state_of(view, offset) & view->colour);
    }
    tam_grey *top = open_stack(marker);
    for (; found < unmarked_end; found++)
        top = mark_and_push(view, top, *found);
    close_stack(marker, top);
}

TAM_INLINE void count_steps(struct tam_marker *marker, size_t steps)
{
    if (tam_likely(marker->steps_to_poll > steps)) {
        marker->steps_to_poll -= (unsigned)steps;
        return;
    }
    marker->steps_to_poll = STEPS_PER_POLL;
    tam_work_poll(marker);
}

static TAM_NOINLINE void scan_uncommon(struct tam_marker *marker, tam_grey grey)
{
    const char *object = (const char *)tam_space.base + tam_grey_offset(grey);
    tam_scan_object(marker, tam_object_starting_at(object), tam_state_shape((unsigned)grey),
                    TAM_SCAN_LAZILY);
}

// Follows one chain for a while, pushing whatever branches off it.
TAM_INLINE void follow_chain(struct tam_marker *marker, const struct view *view)
{
    tam_grey grey = marker->stack.items[--marker->stack.count];
    unsigned shape = tam_state_shape((unsigned)grey);
    if (shape > TAM_SHAPE_MAX_GRANULES) {
        scan_uncommon(marker, grey);
        count_steps(marker, 1);
        return;
    }
    uintptr_t current = tam_grey_offset(grey);
    tam_grey *top = open_stack(marker);
    const tam_grey *wide = marker->stack.items + NARROW;
    size_t steps = 0;
    do {
        const tam_word *word = (const tam_word *)tam_align_down(view->base + current, TAM_GRANULE);
        const tam_word *end = word + (size_t)shape * WORDS_PER_GRANULE;
        shape = TAM_SHAPE_LEAF;
#pragma GCC unroll 2
        for (; word < end; word++) {
            uintptr_t offset = *word - view->base;
            if (offset >= view->bytes)
                continue;
            unsigned found_shape = claim(view, &offset);
            if (found_shape == TAM_SHAPE_LEAF)
                continue;
            if (shape != TAM_SHAPE_LEAF)
                *top++ = tam_grey_at(current, shape);
            current = offset;
            shape = found_shape;
        }
    } while (++steps < STEPS_PER_POLL && shape <= TAM_SHAPE_MAX_GRANULES && top < wide);
    *top = tam_grey_at(current, shape);
    close_stack(marker, top + (shape != TAM_SHAPE_LEAF));
    count_steps(marker, steps);
}

TAM_INLINE size_t pop_batch(struct tam_marker *marker, const struct view *view, tam_grey *batch)
{
    size_t count = tam_min(marker->stack.count, BATCH);
    const tam_grey *top = marker->stack.items + marker->stack.count;
    for (size_t i = 0; i < count; i++) {
        tam_grey grey = *--top;
        const char *object = (const char *)view->base + tam_grey_offset(grey);
        __builtin_prefetch(object);
        __builtin_prefetch(object + (size_t)tam_state_shape((unsigned)grey) * TAM_GRANULE - 1);
        batch[i] = grey;
    }
    close_stack(marker, top);
    return count;
}

// Returns the end of what it found.
TAM_INLINE uintptr_t *filter_batch(struct tam_marker *marker, const struct view *view,
                                   const tam_grey *batch, size_t count, uintptr_t *found)
{
    uintptr_t *end = found;
    for (size_t i = 0; i < count; i++) {
        unsigned granules = tam_state_shape((unsigned)batch[i]);
        if (tam_unlikely(granules > TAM_SHAPE_MAX_GRANULES)) {
            scan_uncommon(marker, batch[i]);
            continue;
        }
        const tam_word *word = (const tam_word *)(view->base + tam_grey_offset(batch[i]));
        if (granules > 2 && tam_unlikely(end > found + BATCH_WORDS - 4 * BATCH)) {
            mark_found(marker, view, found, end);
            end = found;
        }
        do {
            end = tam_filter_word(end, word[0], view->base, view->bytes);
            end = tam_filter_word(end, word[1], view->base, view->bytes);
            word += WORDS_PER_GRANULE;
        } while (--granules);
    }
    return end;
}

TAM_INLINE void run_pipeline(struct tam_marker *marker, const struct view *view)
{
    tam_grey batch[BATCH];
    uintptr_t found[MAX_FOUND];
    uintptr_t *end = found;
    do {
        size_t count = pop_batch(marker, view, batch);
        mark_found(marker, view, found, end); // The last batch's, while this one's memory arrives.
        end = filter_batch(marker, view, batch, count, found);
        count_steps(marker, count);
    } while (marker->stack.count + (size_t)(end - found) > NARROW);
    mark_found(marker, view, found, end);
}

void tam_marker_trace(struct tam_marker *marker)
{
    const struct view view = view_for(TAM_REACH_HEAP);
    while (marker->stack.count > 0) {
        if (marker->stack.count <= NARROW)
            follow_chain(marker, &view);
        else
            run_pipeline(marker, &view);
    }
}

bool tam_marker_init(struct tam_marker *marker)
{
    marker->steps_to_poll = STEPS_PER_POLL;
    return tam_vector_reserve(&marker->stack, MIN_STACK_BYTES / sizeof(tam_grey));
}

void tam_marker_push(struct tam_marker *marker, const void *object, unsigned shape)
{
    tam_grey *top = open_stack(marker);
    *top = tam_grey_at((uintptr_t)object - tam_space.base, shape);
    close_stack(marker, top + (shape != TAM_SHAPE_LEAF));
}

void tam_mark_word(struct tam_marker *marker, uintptr_t word, const void *slot,
                   enum tam_reach reach)
{
    if (word - tam_space.base >= tam_space.bytes)
        return;
    if (tam_unlikely(marker->report)) {
        marker->report(marker, word, slot);
        return;
    }
    const struct view view = view_for(reach);
    close_stack(marker, mark_and_push(&view, open_stack(marker), word - view.base));
}

void tam_mark_span_now(struct tam_marker *marker, struct tam_span span)
{
    if (tam_unlikely(marker->report)) {
        for (const tam_word *word = span.begin; word < span.end; word++)
            tam_mark_word(marker, *word, word, span.reach);
        return;
    }
    const struct view view = view_for(span.reach);
    uintptr_t found[MAX_FOUND];
    while (span.begin < span.end) {
        const tam_word *end =
            span.begin + tam_min((size_t)(span.end - span.begin), BATCH_WORDS + 1);
        mark_found(marker, &view, found, tam_filter_words(found, span.begin, end));
        span.begin = end;
    }
}

void tam_mark_span(struct tam_marker *marker, struct tam_span span)
{
    if (span.end - span.begin < SHARED_SPAN_WORDS || marker->report || !tam_work_offer_span(span))
        tam_mark_span_now(marker, span);
}
