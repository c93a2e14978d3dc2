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

enum {
    WORDS_PER_GRANULE = TAM_GRANULE / sizeof(tam_word),
    MAX_OBJECT_WORDS = TAM_SHAPE_MAX_GRANULES * WORDS_PER_GRANULE,
    BATCH = 64,         // Objects in each stage.
    BATCH_WORDS = 1536, // Larger objects are flushed early, to find no more than about this.
    AHEAD = 16,         // Objects prefetched before they are read. More at once only get dropped.
    STATES_AHEAD = 24,
    SMALL_GRANULES = 8,
    LINE_GRANULES = 64 / TAM_GRANULE,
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
    bool total;             // Every interior pointer counts. A constant in each copy of the loops.
    unsigned first_granule; // Otherwise: a bit for each offset in it that counts.
};

TAM_INLINE struct view view_for(bool total)
{
    return (struct view){
        tam_space.base,   tam_space.bytes, tam_space.states,
        tam_space.colour, total,           (uint16_t)tam_displacements[0] * 0x10001U};
}

TAM_INLINE unsigned state_of(const struct view *view, uintptr_t offset)
{
    return __atomic_load_n(&view->states[offset >> TAM_GRANULE_SHIFT], __ATOMIC_RELAXED);
}

// Returns the offset of the object that this offset keeps alive, or 0. Inline, as it is the common
// case in some languages.
TAM_INLINE uintptr_t resolve_interior(const struct view *view, uintptr_t offset)
{
    uintptr_t begin = tam_cell_offset(offset);
    return view->total || tam_displacement_counts(offset - begin, TAM_REACH_HEAP) ? begin : 0;
}

// One test for both exceptions: subtracting 1 gives a free state every colour, and leaves the
// colour of any other as it is.
TAM_INLINE bool is_unmarked_object(const struct view *view, unsigned state)
{
    return !((state - 1) & view->colour);
}

// If the offset keeps an unmarked object alive, marks that, moves the offset into its first
// granule, stores its shape and returns true.
TAM_INLINE bool claim(const struct view *view, uintptr_t *offset, unsigned *shape)
{
    unsigned state = state_of(view, *offset);
    if (tam_unlikely(!is_unmarked_object(view, state))) {
        if (state != TAM_STATE_FREE)
            return false;
        *offset = resolve_interior(view, *offset);
        state = state_of(view, *offset);
        if (!is_unmarked_object(view, state))
            return false;
    }
    if (!view->total && tam_unlikely(!(view->first_granule >> *offset % 32 & 1)))
        return false;
    *shape = tam_state_shape(state);
    __atomic_store_n(&view->states[*offset >> TAM_GRANULE_SHIFT], (uint8_t)(*shape | view->colour),
                     __ATOMIC_RELAXED);
    return true;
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

TAM_INLINE size_t drop_marked(const struct view *view, uintptr_t *found, size_t count)
{
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uintptr_t offset = found[i];
        if (i + STATES_AHEAD < count)
            __builtin_prefetch(&view->states[found[i + STATES_AHEAD] >> TAM_GRANULE_SHIFT]);
        found[kept] = offset;
        kept += (state_of(view, offset) & view->colour) < 1;
    }
    return kept;
}

// Dropping the marked ones first makes the branch in `claim` predictable, unless it already is.
TAM_INLINE void mark_found(struct tam_marker *marker, const struct view *view, uintptr_t *found,
                           size_t count)
{
    size_t kept = marker->finds_mostly_new ? count : drop_marked(view, found, count);
    size_t marked_before = count - kept;
    tam_grey *top = open_stack(marker);
    size_t pushed = 0;
    for (size_t i = 0; i < kept; i++) {
        uintptr_t offset = found[i];
        unsigned shape;
        if (i + STATES_AHEAD < kept)
            __builtin_prefetch(&view->states[found[i + STATES_AHEAD] >> TAM_GRANULE_SHIFT], 1);
        if (tam_unlikely(!claim(view, &offset, &shape))) {
            marked_before++;
            continue;
        }
        top[pushed] = tam_grey_at(offset, shape);
        pushed += shape < TAM_SHAPE_LEAF;
    }
    close_stack(marker, top + pushed);
    if (count)
        marker->finds_mostly_new = marked_before <= count / 16;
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
    tam_scan_object(marker, object, tam_grey_shape(grey), TAM_SCAN_LAZILY);
}

// Follows one chain for a while, pushing whatever branches off it.
TAM_INLINE void follow_chain(struct tam_marker *marker, const struct view *view)
{
    tam_grey grey = marker->stack.items[--marker->stack.count];
    unsigned shape = tam_grey_shape(grey);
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
            unsigned found_shape;
            if (offset >= view->bytes || !claim(view, &offset, &found_shape) ||
                found_shape == TAM_SHAPE_LEAF)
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

TAM_INLINE void prefetch_object(const struct view *view, tam_grey grey)
{
    const char *object = (const char *)view->base + tam_grey_offset(grey);
    size_t granules = tam_grey_shape(grey);
    __builtin_prefetch(object);
    if (granules > LINE_GRANULES) {
        // An uncommon shape does not tell the size.
        granules = granules > TAM_SHAPE_MAX_GRANULES ? LINE_GRANULES
                                                     : tam_min(granules, 4 * LINE_GRANULES);
        __builtin_prefetch(object + granules * TAM_GRANULE / 3);
        __builtin_prefetch(object + granules * TAM_GRANULE * 2 / 3);
    }
    __builtin_prefetch(object + granules * TAM_GRANULE - 1);
}

TAM_INLINE size_t pop_batch(struct tam_marker *marker, const struct view *view, tam_grey *batch)
{
    size_t count = tam_min(marker->stack.count, BATCH);
    const tam_grey *top = marker->stack.items + marker->stack.count;
    for (size_t i = 0; i < count; i++)
        batch[i] = *--top;
    for (size_t i = 0; i < tam_min(count, AHEAD); i++)
        prefetch_object(view, batch[i]);
    close_stack(marker, top);
    return count;
}

static TAM_NOINLINE void mark_found_in(struct tam_marker *marker, bool total, uintptr_t *found,
                                       size_t count)
{
    if (total) {
        const struct view view = view_for(true);
        mark_found(marker, &view, found, count);
    } else {
        const struct view view = view_for(false);
        mark_found(marker, &view, found, count);
    }
}

// Keeps objects with a bitmap or a short length in the pipeline, and returns the new count.
static TAM_NOINLINE size_t filter_uncommon(struct tam_marker *marker, tam_grey grey,
                                           uintptr_t *found, size_t count)
{
    const struct view view = view_for(true);
    const tam_word *words = (const tam_word *)(view.base + tam_grey_offset(grey));
    struct tam_object object = tam_object_starting_at(words);
    GC_word descriptor =
        tam_grey_shape(grey) == TAM_SHAPE_BY_KIND ? tam_descriptor_of(object) : GC_DS_PROC;
    if ((descriptor & GC_DS_TAGS) == GC_DS_BITMAP) {
        for (GC_word bits = tam_descriptor_bits(descriptor, object.bytes); bits;)
            count = tam_filter_word(found, count, words[tam_descriptor_next_word(&bits)], view.base,
                                    view.bytes);
    } else if ((descriptor & GC_DS_TAGS) == GC_DS_LENGTH &&
               descriptor <= MAX_OBJECT_WORDS * sizeof *words) {
        for (size_t i = 0; i < tam_min(descriptor, object.bytes) / sizeof *words; i++)
            count = tam_filter_word(found, count, words[i], view.base, view.bytes);
    } else {
        scan_uncommon(marker, grey);
    }
    return count;
}

// Returns how many it found.
TAM_INLINE size_t filter_batch(struct tam_marker *marker, const struct view *view,
                               const tam_grey *batch, size_t objects, uintptr_t *found)
{
    size_t count = 0;
    for (size_t i = 0; i < objects; i++) {
        if (i + AHEAD < objects)
            prefetch_object(view, batch[i + AHEAD]);
        unsigned granules = tam_grey_shape(batch[i]);
        if (tam_unlikely(granules > SMALL_GRANULES)) {
            if (count > BATCH_WORDS - BATCH * SMALL_GRANULES * WORDS_PER_GRANULE) {
                mark_found_in(marker, view->total, found, count);
                count = 0;
            }
            if (granules > TAM_SHAPE_MAX_GRANULES) {
                count = filter_uncommon(marker, batch[i], found, count);
                continue;
            }
        }
        const tam_word *word = (const tam_word *)(view->base + tam_grey_offset(batch[i]));
        do {
            count = tam_filter_word(found, count, word[0], view->base, view->bytes);
            count = tam_filter_word(found, count, word[1], view->base, view->bytes);
            word += WORDS_PER_GRANULE;
        } while (--granules);
    }
    return count;
}

static TAM_NOINLINE void run_pipeline(struct tam_marker *marker, bool total)
{
    const struct view view = view_for(total);
    tam_grey batch[BATCH];
    uintptr_t found[MAX_FOUND];
    size_t count = 0;
    do {
        size_t objects = pop_batch(marker, &view, batch);
        mark_found_in(marker, total, found,
                      count); // The last batch's, while this one's memory arrives.
        count = filter_batch(marker, &view, batch, objects, found);
        count_steps(marker, objects);
    } while (marker->stack.count + count > NARROW);
    mark_found_in(marker, total, found, count);
}

TAM_INLINE void trace(struct tam_marker *marker, bool total)
{
    const struct view view = view_for(total);
    while (marker->stack.count > 0) {
        if (marker->stack.count <= NARROW)
            follow_chain(marker, &view);
        else
            run_pipeline(marker, total);
    }
}

void tam_marker_trace(struct tam_marker *marker)
{
    if (tam_reach_is_total(TAM_REACH_HEAP))
        trace(marker, true);
    else
        trace(marker, false);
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
    const struct view view = view_for(tam_reach_is_total(reach));
    uintptr_t offset = word - view.base;
    unsigned shape;
    if (claim(&view, &offset, &shape) && shape != TAM_SHAPE_LEAF)
        tam_marker_push(marker, (const void *)(view.base + offset), shape);
}

void tam_mark_words_now(struct tam_marker *marker, const tam_word *begin, const tam_word *end,
                        enum tam_reach reach)
{
    if (tam_unlikely(marker->report)) {
        for (; begin < end; begin++)
            tam_mark_word(marker, *begin, begin, reach);
        return;
    }
    uintptr_t found[MAX_FOUND];
    while (begin < end) {
        const tam_word *batch_end = begin + tam_min((size_t)(end - begin), BATCH_WORDS + 1);
        size_t count = tam_filter_words(found, begin, batch_end);
        if (count)
            mark_found_in(marker, tam_reach_is_total(reach), found, count);
        begin = batch_end;
    }
}

void tam_mark_words(struct tam_marker *marker, const tam_word *begin, const tam_word *end,
                    enum tam_reach reach)
{
    if (end - begin < SHARED_SPAN_WORDS || marker->report ||
        !tam_work_offer_span((struct tam_span){begin, end, reach}))
        tam_mark_words_now(marker, begin, end, reach);
}
