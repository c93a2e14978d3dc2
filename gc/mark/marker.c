// The marking loops.
//
// While there is plenty of work, objects go through a pipeline in batches: prefetch them, filter
// their words, drop those that point at marked objects, mark the rest. No stage branches on what it
// loads, so the cache misses of a whole batch overlap. With little work, gc/mark/chains.h
// takes over.
#include "gc/mark/marker.h"

#include "gc/heap/tags.h"
#include "gc/mark/chains.h"
#include "gc/mark/claim.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/tasks.h"
#include "gc/mark/work.h"

#include <string.h>

enum { SHARED_SPAN_WORDS = 512 };

#define MIN_STACK_BYTES (64 * TAM_KIB)

_Thread_local struct tam_marker *tam_my_marker;

void tam_marker_grow_stack(struct tam_marker *marker)
{
    if (!tam_vector_reserve(&marker->stack, marker->stack.count + TAM_MAX_FOUND))
        tam_work_drop_stack(marker);
}

tam_grey *tam_marker_make_room(struct tam_marker *marker)
{
    return tam_open_stack(marker);
}

TAM_INLINE void prefetch_state(const struct tam_view *view, uintptr_t offset)
{
    __builtin_prefetch(&view->states[offset >> TAM_GRANULE_SHIFT]);
}

TAM_INLINE size_t drop_marked(const struct tam_view *view, uintptr_t *found, size_t count)
{
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uintptr_t offset = found[i];
        prefetch_state(view, found[i + TAM_STATES_AHEAD]);
        found[kept] = offset;
        kept += (tam_view_state(view, offset >> TAM_GRANULE_SHIFT) & view->colour) < 1;
    }
    return kept;
}

// Returns how many it marked.
TAM_INLINE size_t claim_all(struct tam_marker *marker, const struct tam_view *view,
                            const uintptr_t *found, size_t count, bool prefetches)
{
    tam_grey *top = tam_open_stack(marker);
    size_t marked = count;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        size_t granule;
        unsigned shape;
        if (prefetches)
            prefetch_state(view, found[i + TAM_STATES_AHEAD]);
        if (tam_unlikely(!tam_claim(view, found[i], &granule, &shape))) {
            marked--;
            continue;
        }
        *top = tam_grey_at(granule, shape);
        top += shape < TAM_SORT_LEAF;
    }
    tam_close_stack(marker, top);
    return marked;
}

// Dropping the marked ones first makes the branch in `tam_claim` predictable, unless it already is.
TAM_INLINE void mark_found(struct tam_marker *marker, struct tam_view view, uintptr_t *found,
                           size_t count)
{
    // So that prefetching needs no test for the end.
    memset(found + count, 0, TAM_STATES_AHEAD * sizeof *found);
    size_t marked = marker->finds_mostly_new
                        ? claim_all(marker, &view, found, count, true)
                        : claim_all(marker, &view, found, drop_marked(&view, found, count), false);
    marker->marked += marked;
    marker->finds_mostly_new = count - marked <= count / 16;
}

// The two common cases get loops of their own.
TAM_NOINLINE void tam_mark_found(struct tam_marker *marker, bool total, uintptr_t *found,
                                 size_t count)
{
    if (!count)
        return;
    if (tam_unlikely(marker->careful))
        mark_found(marker, tam_view_for(total, true), found, count);
    else if (total)
        mark_found(marker, tam_view_for(true, false), found, count);
    else
        mark_found(marker, tam_view_for(false, false), found, count);
}

void tam_marker_count_steps(struct tam_marker *marker, size_t steps)
{
    marker->steps_to_poll = (unsigned)tam_saturating_sub(marker->steps_to_poll, steps);
}

// Filters the words with their tags removed, up to TAM_BATCH_WORDS in all. Returns the new count.
static size_t filter_tagged(uintptr_t *found, size_t count, const tam_word *word,
                            const tam_word *end)
{
    const struct tam_view view = tam_view_for(true, false);
    for (; word < end; word++)
        count = tam_filter_word(found, count, tam_untagged(*word), view.base, view.bytes);
    return count;
}

// The objects that have left the stack together, sorted by how they are scanned.
struct batch {
    tam_grey shorts[TAM_BATCH];
    tam_grey others[TAM_BATCH];
    size_t short_count;
    size_t other_count;
};

// Asks for each object's memory too. The last byte is exact for a short one, and a fair guess for
// any other.
TAM_INLINE void pop_batch(struct tam_marker *marker, const struct tam_view *view,
                          struct batch *batch)
{
    size_t count = tam_min(marker->stack.count, TAM_BATCH);
    const tam_grey *top = marker->stack.items + marker->stack.count;
    tam_grey rounded = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        tam_grey grey = batch->shorts[i] = *--top;
        const char *object = (const char *)tam_view_words(view, tam_grey_granule(grey));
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
    tam_close_stack(marker, top);
    tam_marker_count_steps(marker, count);
}

// Keeps objects with a bitmap or a modest length in the pipeline, and returns the new count.
static TAM_NOINLINE size_t filter_uncommon(struct tam_marker *marker, tam_grey grey,
                                           uintptr_t *found, size_t count)
{
    unsigned shape = tam_grey_shape(grey);
    // A task may be long, so a batch runs no more of them once a poll is due.
    if (shape > TAM_SHAPE_MASK && !marker->steps_to_poll) {
        *tam_open_stack(marker) = grey;
        marker->stack.count++;
        return count;
    }
    if (shape >= TAM_SORT_AWAITED || tam_unlikely(tam_tags.in_use)) {
        tam_task_run(marker, grey);
        return count;
    }
    const struct tam_view view = tam_view_for(true, marker->careful);
    const tam_word *words = tam_view_words(&view, tam_grey_granule(grey));
    struct tam_object object = tam_object_starting_at(words);
    if (tam_unlikely(!tam_state_is_object(object.state)))
        return count; // It has been freed, and its type may have gone too.
    GC_word descriptor = shape < TAM_SORT_DESCRIBED ? object.bytes : tam_descriptor_of(object);
    if (count > TAM_FLUSH_WORDS) {
        tam_mark_found(marker, tam_reach_is_total(TAM_REACH_HEAP), found, count);
        count = 0;
    }
    if ((descriptor & GC_DS_TAGS) == GC_DS_BITMAP) {
        for (GC_word bits = tam_descriptor_bits(descriptor, object.bytes); bits;)
            count = tam_filter_word(found, count, words[tam_descriptor_next_word(&bits)], view.base,
                                    view.bytes);
    } else if ((descriptor & GC_DS_TAGS) == GC_DS_LENGTH &&
               descriptor <= TAM_MAX_FILTERED_WORDS * sizeof *words) {
        size_t length = tam_min(descriptor, tam_readable_bytes(object)) / sizeof *words;
        count += tam_filter_words(found + count, words, words + length);
        tam_marker_count_steps(marker, length / 8);
    } else {
        tam_task_run(marker, grey);
    }
    return count;
}

static TAM_NOINLINE void mark_tagged(struct tam_marker *marker, bool total, uintptr_t *found,
                                     const struct batch *batch)
{
    size_t count = 0;
    for (size_t i = 0; i < batch->short_count; i++) {
        tam_grey grey = batch->shorts[i];
        const tam_word *words = (const tam_word *)tam_granule_address(tam_grey_granule(grey));
        count = filter_tagged(found, count, words,
                              words + (size_t)tam_grey_shape(grey) * TAM_GRANULE_WORDS);
    }
    tam_mark_found(marker, total, found, count);
}

// Runs until little is waiting or a poll is due.
static TAM_NOINLINE void run_pipeline(struct tam_marker *marker, bool total)
{
    const struct tam_view view = tam_view_for(total, marker->careful);
    struct batch batch;
    uintptr_t found[TAM_MAX_FOUND];
    size_t count = 0;
    do {
        pop_batch(marker, &view, &batch);
        // The last batch's, while this one's memory arrives.
        tam_mark_found(marker, total, found, count);
        if (tam_unlikely(tam_tags.in_use))
            mark_tagged(marker, total, found, &batch);
        count = tam_filter_objects(found, batch.shorts, batch.short_count);
        for (size_t i = 0; i < batch.other_count; i++)
            count = filter_uncommon(marker, batch.others[i], found, count);
    } while (marker->stack.count + count > TAM_NARROW && marker->steps_to_poll);
    tam_mark_found(marker, total, found, count);
}

void tam_marker_trace(struct tam_marker *marker)
{
    bool total = tam_reach_is_total(TAM_REACH_HEAP);
    while (marker->stack.count > 0) {
        if (marker->stack.count > TAM_NARROW || tam_unlikely(tam_tags.in_use))
            run_pipeline(marker, total);
        else
            tam_follow_chain(marker, total);
        if (!marker->steps_to_poll) {
            marker->steps_to_poll = TAM_STEPS_PER_POLL;
            tam_work_poll(marker);
        }
    }
}

bool tam_marker_init(struct tam_marker *marker)
{
    marker->steps_to_poll = TAM_STEPS_PER_POLL;
    return tam_vector_reserve(&marker->stack, MIN_STACK_BYTES / sizeof(tam_grey));
}

void tam_marker_push_task(struct tam_marker *marker, unsigned task, size_t granule, size_t count)
{
    size_t unit = task == TAM_GREY_CARDS ? TAM_PAGE_GRANULES : 1;
    for (size_t piece; (piece = tam_min(count, TAM_GREY_MAX_COUNT)); count -= piece) {
        *tam_open_stack(marker) = tam_grey_at(granule, task) | piece << TAM_GREY_COUNT_SHIFT;
        marker->stack.count++;
        granule += piece * unit;
    }
}

TAM_INLINE void mark_address(struct tam_marker *marker, uintptr_t word, const void *slot,
                             enum tam_reach reach)
{
    if (!tam_space_contains((const void *)word))
        return;
    if (tam_unlikely(marker->report)) {
        marker->report(marker, word, slot);
        return;
    }
    const struct tam_view view = tam_view_for(tam_reach_is_total(reach), marker->careful);
    size_t granule;
    unsigned shape;
    if (!tam_claim(&view, word - view.base, &granule, &shape))
        return;
    *tam_open_stack(marker) = tam_grey_at(granule, shape);
    marker->stack.count += shape < TAM_SORT_LEAF;
    marker->marked++;
}

void tam_mark_word(struct tam_marker *marker, uintptr_t word, const void *slot,
                   enum tam_reach reach)
{
    if (tam_unlikely(tam_tags.in_use))
        mark_address(marker, tam_untagged(word), slot, reach);
    mark_address(marker, word, slot, reach);
}

void tam_mark_words_now(struct tam_marker *marker, const tam_word *begin, const tam_word *end,
                        enum tam_reach reach)
{
    if (tam_unlikely(marker->report)) {
        for (; begin < end; begin++)
            tam_mark_word(marker, *begin, begin, reach);
        return;
    }
    uintptr_t found[TAM_MAX_FOUND];
    tam_marker_count_steps(marker, (size_t)(end - begin) / 8);
    while (begin < end) {
        const tam_word *batch_end = begin + tam_min((size_t)(end - begin), TAM_BATCH_WORDS);
        size_t count = tam_filter_words(found, begin, batch_end);
        tam_mark_found(marker, tam_reach_is_total(reach), found, count);
        if (tam_unlikely(tam_tags.in_use))
            tam_mark_found(marker, tam_reach_is_total(reach), found,
                           filter_tagged(found, 0, begin, batch_end));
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
