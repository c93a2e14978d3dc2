// The marking loops.
//
// While there is plenty of work, objects go through a pipeline in batches: prefetch them, filter
// their words, drop those that point at marked objects, mark the rest. No stage branches on what it
// loads, so the cache misses of a whole batch overlap. With little work, gc/mark/chains.h
// takes over.
#include "gc/mark/marker.h"

#include "gc/heap/tags.h"
#include "gc/mark/batch.h"
#include "gc/mark/chains.h"
#include "gc/mark/claim.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/layout.h"
#include "gc/mark/tasks.h"
#include "gc/mark/work.h"

#include <string.h>

enum {
    SHARED_SPAN_WORDS = 512,
    SPAN_BATCH_WORDS = TAM_BATCH_WORDS / 2, // What it finds stays in the nearest cache.
};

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

// The loops below ask for each later state as they go.
TAM_INLINE void prefetch_first_states(const struct tam_marker *marker, const struct tam_view *view,
                                      const uintptr_t *found, size_t count)
{
    count = tam_min(count, marker->feed.states_ahead);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it loses track of the count.
        prefetch_state(view, found[i]);
}

// Copies those of `from` that are not marked to `to`, and returns its new end.
TAM_INLINE uintptr_t *drop_marked(const struct tam_marker *marker, const struct tam_view *view,
                                  uintptr_t *to, const uintptr_t *from, size_t count,
                                  bool prefetches)
{
    const uintptr_t *coming = from + marker->feed.states_ahead;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uintptr_t offset = from[i];
        if (prefetches)
            prefetch_state(view, coming[i]);
        *to = offset;
        to += (tam_view_state(view, offset >> TAM_GRANULE_SHIFT) & view->colour) < 1;
    }
    return to;
}

// Returns how many it marked.
TAM_INLINE size_t claim_all(struct tam_marker *marker, const struct tam_view *view,
                            const uintptr_t *found, size_t count, bool prefetches)
{
    tam_grey *top = tam_open_stack(marker);
    const uintptr_t *coming = found + marker->feed.states_ahead;
    size_t marked = count;
    struct tam_host *host = view->total ? &marker->host : NULL;
    marker->host.granules = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        size_t granule;
        unsigned shape;
        if (prefetches)
            prefetch_state(view, coming[i]);
        if (tam_unlikely(!tam_claim_in_series(view, found[i], &granule, &shape, host))) {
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
TAM_INLINE void mark_found_in(struct tam_marker *marker, struct tam_view view, uintptr_t *found,
                              size_t count)
{
    size_t early = tam_saturating_sub(count, marker->feed.states_ahead);
    uintptr_t *rest = found + early;
    uintptr_t *end = found + count;
    size_t marked = 0;
    if (!marker->finds_mostly_new) {
        end = drop_marked(marker, &view, found, found, early, true);
        end = drop_marked(marker, &view, end, rest, count - early, false);
        rest = found;
    } else if (early) {
        marked = claim_all(marker, &view, found, early, true);
    }
    marked += claim_all(marker, &view, rest, (size_t)(end - rest), false);
    marker->marked += marked;
    marker->finds_mostly_new = count - marked <= count / 16;
}

// After prefetch_first_states. The two common cases get loops of their own.
static TAM_NOINLINE void mark_prefetched(struct tam_marker *marker, bool total, uintptr_t *found,
                                         size_t count)
{
    if (!count)
        return;
    if (tam_unlikely(marker->careful))
        mark_found_in(marker, tam_view_for(total, true), found, count);
    else if (total)
        mark_found_in(marker, tam_view_for(true, false), found, count);
    else
        mark_found_in(marker, tam_view_for(false, false), found, count);
}

void tam_mark_found(struct tam_marker *marker, bool total, uintptr_t *found, size_t count)
{
    const struct tam_view view = tam_view_for(total, false);
    prefetch_first_states(marker, &view, found, count);
    mark_prefetched(marker, total, found, count);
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

TAM_INLINE size_t filter_by_bitmap(const struct tam_view *view, uintptr_t *found, size_t count,
                                   const tam_word *words, GC_word bits)
{
    while (bits)
        count = tam_filter_word(found, count, words[tam_descriptor_next_word(&bits)], view->base,
                                view->bytes);
    return count;
}

// The bitmap of a short typed object, which needs no look at its state or its kind's descriptor. 0
// for any other. One that has been freed keeps its trailer until marking is over.
TAM_INLINE GC_word short_bitmap_of(const struct tam_view *view, tam_grey grey)
{
    size_t granule = tam_grey_granule(grey);
    size_t granules = tam_grey_shape(grey) - (size_t)TAM_SORT_DESCRIBED;
    if (granules >= TAM_LENGTH_LONG ||
        tam_space.pages[granule / TAM_PAGE_GRANULES].kind != TAM_KIND_TYPED)
        return 0;
    __atomic_thread_fence(__ATOMIC_ACQUIRE); // As in tam_descriptor_of.
    GC_word descriptor = tam_view_words(view, granule + granules)[-1];
    return (descriptor & GC_DS_TAGS) == GC_DS_BITMAP
               ? tam_descriptor_bits(descriptor, granules * TAM_GRANULE)
               : 0;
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
    GC_word descriptor =
        shape < TAM_SORT_DESCRIBED ? object.bytes : tam_descriptor_of(marker, object);
    if (count > TAM_FLUSH_WORDS) {
        tam_mark_found(marker, tam_reach_is_total(TAM_REACH_HEAP), found, count);
        count = 0;
    }
    if ((descriptor & GC_DS_TAGS) == GC_DS_BITMAP) {
        count = filter_by_bitmap(&view, found, count, words,
                                 tam_descriptor_bits(descriptor, object.bytes));
    } else if ((descriptor & GC_DS_TAGS) == GC_DS_LENGTH &&
               descriptor <= TAM_MAX_FILTERED_WORDS * sizeof *words) {
        size_t length = tam_min(descriptor, tam_readable_bytes(object)) / sizeof *words;
        count += tam_filter_words(found + count, words, words + length);
        tam_marker_count_steps(marker, length / 8);
    } else if ((descriptor & GC_DS_TAGS) == GC_DS_PROC &&
               tam_descriptor_procedure(descriptor) < TAM_FIRST_LAYOUT_PROCEDURE) {
        tam_procedure_call(marker, object.begin, descriptor);
    } else if (descriptor != TAM_DESCRIPTOR_LATER) {
        tam_task_run(marker, grey);
    }
    return count;
}

static TAM_NOINLINE size_t filter_others(struct tam_marker *marker, const struct tam_batch *batch,
                                         uintptr_t *found, size_t count)
{
    const struct tam_view view = tam_view_for(true, false);
    for (size_t i = 0; i < batch->other_count; i++) {
        size_t coming = i + marker->feed.others_ahead;
        if (coming < batch->other_count)
            tam_prefetch_whole(&view, batch->others[coming]);
        tam_grey grey = batch->others[i];
        GC_word bits =
            count <= TAM_FLUSH_WORDS && !tam_tags.in_use ? short_bitmap_of(&view, grey) : 0;
        count = bits ? filter_by_bitmap(&view, found, count,
                                        tam_view_words(&view, tam_grey_granule(grey)), bits)
                     : filter_uncommon(marker, grey, found, count);
    }
    return count;
}

static TAM_NOINLINE void mark_tagged(struct tam_marker *marker, bool total, uintptr_t *found,
                                     const struct tam_batch *batch)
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

TAM_INLINE size_t filter_batch(struct tam_marker *marker, bool total, uintptr_t *found,
                               const struct tam_batch *batch)
{
    if (tam_unlikely(tam_tags.in_use))
        mark_tagged(marker, total, found, batch);
    size_t count = tam_filter_objects(found, batch->shorts, batch->short_count);
    return batch->other_count ? filter_others(marker, batch, found, count) : count;
}

// Runs until little is waiting or a poll is due. Three batches are under way, so that each has a
// whole turn for its objects to arrive, and another for the states that they point to.
static TAM_NOINLINE void run_pipeline(struct tam_marker *marker, bool total)
{
    const struct tam_view view = tam_view_for(total, marker->careful);
    struct tam_batch batches[2];
    uintptr_t found[2][TAM_MAX_FOUND];
    size_t counts[2] = {0, 0};
    size_t turn = 0;
    tam_batch_pop(marker, &view, &batches[turn]);
    for (bool goes_on = true; goes_on; turn = !turn) {
        const struct tam_batch *batch = &batches[turn];
        size_t waiting =
            marker->stack.count + batch->short_count + batch->other_count + counts[!turn];
        goes_on = waiting > TAM_NARROW && marker->steps_to_poll;
        if (goes_on)
            tam_batch_pop(marker, &view, &batches[!turn]);
        counts[turn] = filter_batch(marker, total, found[turn], batch);
        prefetch_first_states(marker, &view, found[turn], counts[turn]);
        mark_prefetched(marker, total, found[!turn], counts[!turn]);
    }
    mark_prefetched(marker, total, found[!turn], counts[!turn]);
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

void tam_marker_trace_a_few(struct tam_marker *marker)
{
    while (marker->stack.count - 1 < TAM_NARROW && marker->steps_to_poll && !tam_tags.in_use &&
           tam_grey_shape(marker->stack.items[marker->stack.count - 1]) <= TAM_MAX_SHORT_SHAPE)
        tam_follow_chain(marker, tam_reach_is_total(TAM_REACH_HEAP));
}

bool tam_marker_init(struct tam_marker *marker)
{
    marker->feed = tam_filter_feed();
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
        const tam_word *batch_end = begin + tam_min((size_t)(end - begin), SPAN_BATCH_WORDS);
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
