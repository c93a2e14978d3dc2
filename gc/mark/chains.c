#include "gc/mark/chains.h"

#include "gc/mark/claim.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/tasks.h"

enum {
    LINKS_AHEAD = 8,
    NEAR_GRANULES = 64,
    GRANULES_PER_LINE = TAM_CACHE_LINE / TAM_GRANULE,
    NO_LINK = TAM_MAX_FILTERED_WORDS,
};

// The links of a chain were often made one after another, and so lie in one direction, near each
// other or evenly spaced. Then those to come can be fetched before their addresses are known.
TAM_INLINE void run_ahead(struct tam_marker *marker, const struct tam_view *view, size_t from,
                          size_t to, size_t granules)
{
    ptrdiff_t stride = (ptrdiff_t)(to - from);
    size_t distance = (size_t)(stride < 0 ? -stride : stride);
    size_t ahead = to + LINKS_AHEAD * (size_t)stride;
    if (tam_likely(distance < NEAR_GRANULES)) {
        ahead = to + (stride < 0 ? -(size_t)TAM_PAGE_GRANULES : TAM_PAGE_GRANULES);
        granules = distance;
    } else if (stride != marker->last_stride) {
        marker->last_stride = stride;
        tam_trail_hop(&marker->walker, to, granules);
        return;
    }
    __builtin_prefetch(view->states + ahead);
    for (size_t i = 0; i < granules; i += GRANULES_PER_LINE)
        __builtin_prefetch(tam_view_words(view, ahead + i));
}

// The words of a scanned object, or 0 if they are too many to filter at once. A long one is looked
// up afresh, as the program may have freed it meanwhile.
TAM_INLINE size_t length_of(const struct tam_view *view, size_t granule, unsigned shape)
{
    if (shape <= TAM_MAX_SHORT_SHAPE)
        return (size_t)shape * TAM_GRANULE_WORDS;
    struct tam_object object = tam_object_starting_at(tam_view_words(view, granule));
    size_t length = tam_readable_bytes(object) / sizeof(tam_word);
    return tam_state_shape(object.state) == shape && length <= TAM_MAX_FILTERED_WORDS ? length : 0;
}

// A spine is a chain of objects of one shape, each leading to the next through the same word.
// Nothing else holds it up: their other words are set aside, to go through the pipeline together.
// Starts at a marked object, and leaves one on the stack if the spine goes on.
TAM_INLINE void follow_spine(struct tam_marker *marker, bool total, size_t current, unsigned shape,
                             size_t link)
{
    const struct tam_view view = tam_view_for(total, marker->careful);
    uintptr_t found[TAM_MAX_FOUND];
    size_t count = 0;
    size_t steps = 0;
    for (unsigned next_shape = shape; current;) {
        size_t length = next_shape == shape ? length_of(&view, current, shape) : 0;
        if (length <= link || count > TAM_FLUSH_WORDS || steps >= TAM_STEPS_PER_POLL) {
            *tam_open_stack(marker) = tam_grey_at(current, next_shape);
            marker->stack.count += next_shape < TAM_SORT_LEAF;
            break;
        }
        const tam_word *words = tam_view_words(&view, current);
        uintptr_t offset = words[link] - view.base;
        size_t next;
        if (offset < view.bytes && tam_claim(&view, offset, &next, &next_shape))
            run_ahead(marker, &view, current, next, length / TAM_GRANULE_WORDS);
        else
            next = 0;
        if (shape == TAM_LENGTH_LONG) {
            count += tam_filter_words(found + count, words, words + length);
        } else {
            for (size_t i = 0; i < link; i++)
                count = tam_filter_word(found, count, words[i], view.base, view.bytes);
            for (size_t i = link + 1; i < length; i++)
                count = tam_filter_word(found, count, words[i], view.base, view.bytes);
        }
        current = next;
        marker->marked += next != 0;
        steps += 1 + length / 16;
    }
    tam_marker_count_steps(marker, steps);
    tam_mark_found(marker, total, found, count);
}

// The last of an object's first few words that points to an unmarked object of its own shape.
static size_t find_link(const struct tam_view *view, size_t granule, unsigned shape)
{
    const tam_word *words = tam_view_words(view, granule);
    size_t length = shape <= TAM_LENGTH_LONG ? length_of(view, granule, shape) : 0;
    for (size_t i = tam_min(length, (size_t)shape * TAM_GRANULE_WORDS); i-- > 0;) {
        uintptr_t offset = words[i] - view->base;
        if (offset >= view->bytes)
            continue;
        unsigned state = tam_view_state(view, offset >> TAM_GRANULE_SHIFT);
        if (tam_state_shape(state) == shape && tam_is_unmarked_object(view, state))
            return i;
    }
    return NO_LINK;
}

// Through short objects, until two in a row have one shape and so may be a spine.
TAM_INLINE void follow_mixed_chain(struct tam_marker *marker, bool total, size_t current,
                                   unsigned shape)
{
    const struct tam_view view = tam_view_for(total, marker->careful);
    tam_grey *top = tam_open_stack(marker);
    const tam_grey *wide = marker->stack.items + TAM_NARROW;
    size_t steps = 0;
    unsigned last_shape;
    do {
        const size_t last = current;
        const tam_word *word = tam_view_words(&view, last);
        const tam_word *end = word + (size_t)shape * TAM_GRANULE_WORDS;
        last_shape = shape;
        shape = TAM_SORT_LEAF;
#pragma GCC unroll 2
        for (; word < end; word++) {
            uintptr_t offset = *word - view.base;
            size_t granule;
            unsigned found_shape;
            if (offset >= view.bytes || !tam_claim(&view, offset, &granule, &found_shape) ||
                found_shape >= TAM_SORT_LEAF)
                continue;
            if (shape != TAM_SORT_LEAF) {
                __builtin_prefetch(tam_view_words(&view, current));
                *top++ = tam_grey_at(current, shape);
            }
            current = granule;
            shape = found_shape;
        }
        run_ahead(marker, &view, last, current, shape & TAM_LENGTH_MASK);
    } while (++steps < TAM_STEPS_PER_POLL && shape <= TAM_MAX_SHORT_SHAPE && shape != last_shape &&
             top < wide);
    *top = tam_grey_at(current, shape);
    tam_close_stack(marker, top + (shape != TAM_SORT_LEAF));
    marker->marked += steps;
    tam_marker_count_steps(marker, steps);
}

void tam_follow_chain(struct tam_marker *marker, bool total)
{
    const struct tam_view view = tam_view_for(total, marker->careful);
    tam_grey grey = marker->stack.items[--marker->stack.count];
    unsigned shape = tam_grey_shape(grey);
    size_t granule = tam_grey_granule(grey);
    size_t link = find_link(&view, granule, shape);
    if (link != NO_LINK && shape == TAM_LENGTH_LONG) {
        follow_spine(marker, total, granule, TAM_LENGTH_LONG, link);
    } else if (link != NO_LINK) {
        follow_spine(marker, total, granule, shape, link);
    } else if (shape <= TAM_MAX_SHORT_SHAPE) {
        follow_mixed_chain(marker, total, granule, shape);
    } else {
        if (shape <= TAM_SHAPE_MASK) {
            run_ahead(marker, &view, marker->last_link, granule, NEAR_GRANULES / 2);
            marker->last_link = granule;
        }
        tam_task_run(marker, grey);
    }
}
