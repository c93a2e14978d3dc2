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
#include "gc/mark/tasks.h"
#include "gc/mark/work.h"

#include <string.h>

enum {
    WORDS_PER_GRANULE = TAM_GRANULE / sizeof(tam_word),
    MAX_SHORT_WORDS = TAM_MAX_SHORT_SHAPE * WORDS_PER_GRANULE,
    MAX_FILTERED_WORDS = 256, // An object up to this long stays in the pipeline.
    BATCH = 64,               // Objects in each stage.
    STATES_AHEAD = 24,
    BATCH_WORDS = BATCH * MAX_SHORT_WORDS,
    FLUSH_WORDS = 512, // Longer objects are flushed early, to find no more than about this.
    MAX_FOUND = BATCH_WORDS + FLUSH_WORDS + MAX_FILTERED_WORDS + TAM_FILTER_SLACK + STATES_AHEAD,
    LINKS_AHEAD = 8,
    LONG_LINES = 8,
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
    bool careful;
    bool total;             // Every interior pointer counts. A constant in each copy of the loops.
    unsigned first_granule; // Otherwise: a bit for each offset in it that counts.
};

TAM_INLINE struct view view_for(bool total, bool careful)
{
    return (struct view){
        .base = tam_space.base,
        .bytes = __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE),
        .states = tam_space.states,
        .colour = tam_space.colour,
        .careful = careful,
        .total = total,
        .first_granule = (uint16_t)tam_displacements[0],
    };
}

TAM_INLINE unsigned state_of(const struct view *view, size_t granule)
{
    return __atomic_load_n(&view->states[granule], __ATOMIC_RELAXED);
}

// One test for both exceptions: subtracting 1 gives a free state every colour, and leaves the
// colour of any other as it is.
TAM_INLINE bool is_unmarked_object(const struct view *view, unsigned state)
{
    return !((state - 1) & view->colour);
}

// Returns the shape, or 0 if there is no longer an unmarked object.
TAM_INLINE unsigned paint_carefully(uint8_t *place, unsigned colour)
{
    for (uint8_t state = __atomic_load_n(place, __ATOMIC_RELAXED); !((state - 1U) & colour);)
        if (__atomic_compare_exchange_n(place, &state, (uint8_t)(tam_state_shape(state) | colour),
                                        true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return tam_state_shape(state);
    return 0;
}

// If this offset in the heap keeps an unmarked object alive, marks that, stores its first granule
// and its shape, and returns true.
TAM_INLINE bool claim(const struct view *view, uintptr_t offset, size_t *granule, unsigned *shape)
{
    *granule = offset >> TAM_GRANULE_SHIFT;
    unsigned state = state_of(view, *granule);
    if (tam_unlikely(!is_unmarked_object(view, state))) {
        if (state != TAM_STATE_FREE)
            return false;
        *granule = tam_cell_around(*granule);
        state = state_of(view, *granule);
        if (!is_unmarked_object(view, state) ||
            !(view->total ||
              tam_displacement_counts(offset - *granule * TAM_GRANULE, TAM_REACH_HEAP)))
            return false;
    } else if (!view->total && tam_unlikely(!(view->first_granule >> offset % TAM_GRANULE & 1))) {
        return false;
    }
    if (tam_unlikely(view->careful))
        return (*shape = paint_carefully(&view->states[*granule], view->colour));
    *shape = tam_state_shape(state);
    __atomic_store_n(&view->states[*granule], (uint8_t)(*shape | view->colour), __ATOMIC_RELAXED);
    return true;
}

static TAM_COLD void grow_stack(struct tam_marker *marker)
{
    if (!tam_vector_reserve(&marker->stack, marker->stack.count + MAX_FOUND))
        tam_work_drop_stack(marker);
}

// Returns the top of the stack, with room above it for a batch.
TAM_INLINE tam_grey *open_stack(struct tam_marker *marker)
{
    if (tam_unlikely((marker->stack.count + MAX_FOUND) * sizeof(tam_grey) >
                     marker->stack.mapped_bytes))
        grow_stack(marker);
    return marker->stack.items + marker->stack.count;
}

tam_grey *tam_marker_make_room(struct tam_marker *marker)
{
    return open_stack(marker);
}

TAM_INLINE void close_stack(struct tam_marker *marker, const tam_grey *top)
{
    marker->stack.count = (size_t)(top - marker->stack.items);
}

TAM_INLINE void prefetch_state(const struct view *view, uintptr_t offset)
{
    __builtin_prefetch(&view->states[offset >> TAM_GRANULE_SHIFT]);
}

TAM_INLINE size_t drop_marked(const struct view *view, uintptr_t *found, size_t count)
{
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uintptr_t offset = found[i];
        prefetch_state(view, found[i + STATES_AHEAD]);
        found[kept] = offset;
        kept += (state_of(view, offset >> TAM_GRANULE_SHIFT) & view->colour) < 1;
    }
    return kept;
}

// Returns how many it marked.
TAM_INLINE size_t claim_all(struct tam_marker *marker, const struct view *view,
                            const uintptr_t *found, size_t count, bool prefetches)
{
    tam_grey *top = open_stack(marker);
    size_t marked = count;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        size_t granule;
        unsigned shape;
        if (prefetches)
            prefetch_state(view, found[i + STATES_AHEAD]);
        if (tam_unlikely(!claim(view, found[i], &granule, &shape))) {
            marked--;
            continue;
        }
        *top = tam_grey_at(granule, shape);
        top += shape < TAM_SORT_LEAF;
    }
    close_stack(marker, top);
    return marked;
}

// Dropping the marked ones first makes the branch in `claim` predictable, unless it already is.
TAM_INLINE void mark_found(struct tam_marker *marker, struct view view, uintptr_t *found,
                           size_t count)
{
    // So that prefetching needs no test for the end.
    memset(found + count, 0, STATES_AHEAD * sizeof *found);
    size_t marked = marker->finds_mostly_new
                        ? claim_all(marker, &view, found, count, true)
                        : claim_all(marker, &view, found, drop_marked(&view, found, count), false);
    marker->marked += marked;
    marker->finds_mostly_new = count - marked <= count / 16;
}

// The two common cases get loops of their own.
static TAM_NOINLINE void mark_found_in(struct tam_marker *marker, bool total, uintptr_t *found,
                                       size_t count)
{
    if (!count)
        return;
    if (tam_unlikely(marker->careful))
        mark_found(marker, view_for(total, true), found, count);
    else if (total)
        mark_found(marker, view_for(true, false), found, count);
    else
        mark_found(marker, view_for(false, false), found, count);
}

void tam_marker_count_steps(struct tam_marker *marker, size_t steps)
{
    marker->steps_to_poll = (unsigned)tam_saturating_sub(marker->steps_to_poll, steps);
}

TAM_INLINE const tam_word *words_of(const struct view *view, size_t granule)
{
    return (const tam_word *)(view->base + granule * TAM_GRANULE);
}

// The links of a chain were often made one after another, and so lie about the same distance apart.
// Then those to come can be fetched before their addresses are known.
TAM_INLINE void run_ahead(struct tam_marker *marker, size_t granule, size_t lines)
{
    size_t ahead = granule + LINKS_AHEAD * (granule - marker->last_link);
    marker->last_link = granule;
    __builtin_prefetch(tam_space.states + ahead);
    for (size_t i = 0; i < lines; i++)
        __builtin_prefetch(tam_granule_address(ahead) + 64 * i);
}

// Follows one chain for a while, pushing whatever branches off it.
TAM_INLINE void follow_chain(struct tam_marker *marker, bool total)
{
    tam_grey grey = marker->stack.items[--marker->stack.count];
    unsigned shape = tam_grey_shape(grey);
    if (shape > TAM_MAX_SHORT_SHAPE) {
        if (shape <= TAM_SHAPE_MASK)
            run_ahead(marker, tam_grey_granule(grey), LONG_LINES);
        tam_task_run(marker, grey);
        return;
    }
    const struct view view = view_for(total, marker->careful);
    size_t current = tam_grey_granule(grey);
    const tam_word *word = words_of(&view, current);
    tam_grey *top = open_stack(marker);
    const tam_grey *wide = marker->stack.items + NARROW;
    size_t steps = 0;
    do {
        run_ahead(marker, current, 1);
        const tam_word *end = word + (size_t)shape * WORDS_PER_GRANULE;
        shape = TAM_SORT_LEAF;
#pragma GCC unroll 2
        for (; word < end; word++) {
            uintptr_t offset = *word - view.base;
            size_t granule;
            unsigned found_shape;
            if (offset >= view.bytes || !claim(&view, offset, &granule, &found_shape) ||
                found_shape >= TAM_SORT_LEAF)
                continue;
            if (shape != TAM_SORT_LEAF)
                *top++ = tam_grey_at(current, shape);
            current = granule;
            shape = found_shape;
        }
        word = words_of(&view, current);
    } while (++steps < STEPS_PER_POLL && shape <= TAM_MAX_SHORT_SHAPE && top < wide);
    *top = tam_grey_at(current, shape);
    close_stack(marker, top + (shape != TAM_SORT_LEAF));
    marker->marked += steps;
    tam_marker_count_steps(marker, steps);
}

// The objects that have left the stack together, sorted by how they are scanned.
struct batch {
    tam_grey shorts[BATCH];
    tam_grey others[BATCH];
    size_t short_count;
    size_t other_count;
};

// Asks for each object's memory too. The last byte is exact for a short one, and a fair guess for
// any other.
TAM_INLINE void pop_batch(struct tam_marker *marker, const struct view *view, struct batch *batch)
{
    size_t count = tam_min(marker->stack.count, BATCH);
    const tam_grey *top = marker->stack.items + marker->stack.count;
    tam_grey rounded = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        tam_grey grey = batch->shorts[i] = *--top;
        const char *object = (const char *)words_of(view, tam_grey_granule(grey));
        size_t half = (grey & TAM_LENGTH_MASK) * (TAM_GRANULE / 2);
        __builtin_prefetch(object);
        __builtin_prefetch(object + half);
        __builtin_prefetch(object + 2 * half - 1);
        rounded |= grey + 1;
    }
    size_t shorts = tam_grey_shape(rounded) <= TAM_LENGTH_MASK ? count : 0;
    for (size_t i = shorts; i < count; i++) {
        tam_grey grey = batch->shorts[i];
        batch->shorts[shorts] = batch->others[i - shorts] = grey;
        shorts += tam_grey_shape(grey) <= TAM_MAX_SHORT_SHAPE;
    }
    batch->short_count = shorts;
    batch->other_count = count - shorts;
    close_stack(marker, top);
    tam_marker_count_steps(marker, count);
}

// Keeps objects with a bitmap or a modest length in the pipeline, and returns the new count.
static TAM_NOINLINE size_t filter_uncommon(struct tam_marker *marker, tam_grey grey,
                                           uintptr_t *found, size_t count)
{
    unsigned shape = tam_grey_shape(grey);
    // A task may be long, so a batch runs no more of them once a poll is due.
    if (shape > TAM_SHAPE_MASK && !marker->steps_to_poll) {
        *open_stack(marker) = grey;
        marker->stack.count++;
        return count;
    }
    if (shape >= TAM_SORT_AWAITED) {
        tam_task_run(marker, grey);
        return count;
    }
    const struct view view = view_for(true, marker->careful);
    const tam_word *words = words_of(&view, tam_grey_granule(grey));
    struct tam_object object = tam_object_starting_at(words);
    if (tam_unlikely(!tam_state_is_object(object.state)))
        return count; // It has been freed, and its type may have gone too.
    GC_word descriptor = shape < TAM_SORT_DESCRIBED ? object.bytes : tam_descriptor_of(object);
    if (count > FLUSH_WORDS) {
        mark_found_in(marker, tam_reach_is_total(TAM_REACH_HEAP), found, count);
        count = 0;
    }
    if ((descriptor & GC_DS_TAGS) == GC_DS_BITMAP) {
        for (GC_word bits = tam_descriptor_bits(descriptor, object.bytes); bits;)
            count = tam_filter_word(found, count, words[tam_descriptor_next_word(&bits)], view.base,
                                    view.bytes);
    } else if ((descriptor & GC_DS_TAGS) == GC_DS_LENGTH &&
               descriptor <= MAX_FILTERED_WORDS * sizeof *words) {
        size_t length = tam_min(descriptor, tam_readable_bytes(object)) / sizeof *words;
        count += tam_filter_words(found + count, words, words + length);
        tam_marker_count_steps(marker, length / 8);
    } else {
        tam_task_run(marker, grey);
    }
    return count;
}

// Runs until little is waiting or a poll is due.
static TAM_NOINLINE void run_pipeline(struct tam_marker *marker, bool total)
{
    const struct view view = view_for(total, marker->careful);
    struct batch batch;
    uintptr_t found[MAX_FOUND];
    size_t count = 0;
    do {
        pop_batch(marker, &view, &batch);
        // The last batch's, while this one's memory arrives.
        mark_found_in(marker, total, found, count);
        count = tam_filter_objects(found, batch.shorts, batch.short_count);
        for (size_t i = 0; i < batch.other_count; i++)
            count = filter_uncommon(marker, batch.others[i], found, count);
    } while (marker->stack.count + count > NARROW && marker->steps_to_poll);
    mark_found_in(marker, total, found, count);
}

void tam_marker_trace(struct tam_marker *marker)
{
    bool total = tam_reach_is_total(TAM_REACH_HEAP);
    while (marker->stack.count > 0) {
        if (marker->stack.count > NARROW)
            run_pipeline(marker, total);
        else if (total)
            follow_chain(marker, true);
        else
            follow_chain(marker, false);
        if (!marker->steps_to_poll) {
            marker->steps_to_poll = STEPS_PER_POLL;
            tam_work_poll(marker);
        }
    }
}

bool tam_marker_init(struct tam_marker *marker)
{
    marker->steps_to_poll = STEPS_PER_POLL;
    return tam_vector_reserve(&marker->stack, MIN_STACK_BYTES / sizeof(tam_grey));
}

void tam_marker_push_task(struct tam_marker *marker, unsigned task, size_t granule, size_t count)
{
    size_t unit = task == TAM_GREY_CARDS ? TAM_PAGE_GRANULES : 1;
    for (size_t piece; (piece = tam_min(count, TAM_GREY_MAX_COUNT)); count -= piece) {
        *open_stack(marker) = tam_grey_at(granule, task) | piece << TAM_GREY_COUNT_SHIFT;
        marker->stack.count++;
        granule += piece * unit;
    }
}

void tam_mark_word(struct tam_marker *marker, uintptr_t word, const void *slot,
                   enum tam_reach reach)
{
    if (!tam_space_contains((const void *)word))
        return;
    if (tam_unlikely(marker->report)) {
        marker->report(marker, word, slot);
        return;
    }
    const struct view view = view_for(tam_reach_is_total(reach), marker->careful);
    size_t granule;
    unsigned shape;
    if (claim(&view, word - view.base, &granule, &shape) && shape < TAM_SORT_LEAF) {
        *open_stack(marker) = tam_grey_at(granule, shape);
        marker->stack.count++;
    }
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
    tam_marker_count_steps(marker, (size_t)(end - begin) / 8);
    while (begin < end) {
        const tam_word *batch_end = begin + tam_min((size_t)(end - begin), BATCH_WORDS);
        size_t count = tam_filter_words(found, begin, batch_end);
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
