#include "gc/mark/tasks.h"

#include "gc/heap/cards.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/work.h"
#include "gc/os/delay.h"

enum {
    SLICE_GRANULES = 1024, // Read at once. Bounds both a stack's growth and the time between polls.
    SLICE_PAGES = 4096,    // Whose cards one marker goes through.
    PAGES_AT_ONCE = 8,     // Rescanned before what they lead to is traced.
};

void (*tam_on_rescan)(size_t page);
uint8_t tam_due_card = TAM_CARD_SET;

// Leaves the upper halves on the stack, the largest lowest, where another marker may take them.
static size_t split(struct tam_marker *marker, tam_grey grey, size_t unit, size_t most)
{
    size_t count = tam_grey_count(grey);
    while (count > most) {
        size_t lower = tam_align_up(count / 2, most);
        tam_marker_push_task(marker, tam_grey_shape(grey), tam_grey_granule(grey) + lower * unit,
                             count - lower);
        count = lower;
    }
    return count;
}

// The object is looked up afresh, as the program may have freed or shrunk it meanwhile.
static void scan_slice(struct tam_marker *marker, tam_grey grey)
{
    const char *begin = tam_granule_address(tam_grey_granule(grey));
    size_t bytes = split(marker, grey, 1, SLICE_GRANULES) * TAM_GRANULE;
    struct tam_object object = tam_object_at(begin);
    if (object.begin && tam_state_sort(object.state) == TAM_SORT_AWAITED)
        tam_work_leave_to_leader(object.begin);
    else if (object.begin)
        tam_scan_part(marker, object, tam_state_sort(object.state),
                      tam_span_between(begin, begin + bytes, TAM_REACH_HEAP));
}

static void scan_object(struct tam_marker *marker, struct tam_object object)
{
    tam_marker_count_steps(marker, 1);
    if (!tam_state_is_object(object.state))
        return;
    if (tam_state_sort(object.state) == TAM_SORT_AWAITED)
        tam_work_leave_to_leader(object.begin);
    else if (object.bytes <= SLICE_GRANULES * TAM_GRANULE)
        tam_scan_object(marker, object, tam_state_sort(object.state));
    else if (tam_state_sort(object.state) != TAM_SORT_LEAF)
        tam_marker_push_task(marker, TAM_GREY_WORDS, tam_granule_of(object.begin),
                             tam_readable_bytes(object) / TAM_GRANULE);
}

// A disclaim procedure may need what even a dead object points to.
static uint8_t rescanned_states(const struct tam_page *entry)
{
    return tam_kinds[entry->kind].keeps_referents ? UINT8_MAX : (uint8_t)tam_space.colour;
}

static void rescan_cells(struct tam_marker *marker, size_t page, uint8_t wanted)
{
    size_t first = page * TAM_PAGE_GRANULES;
    const uint8_t *states = tam_space.states;
    tam_grey *top = tam_marker_make_room(marker);
    size_t count = 0;
    size_t overhanging = states[first] ? 0 : tam_cell_around(first);
    unsigned state = states[overhanging];
    top[count] = tam_grey_at(overhanging, tam_state_shape(state));
    count += state & wanted && tam_state_sort(state) != TAM_SORT_LEAF;
    for (size_t at = first; at < first + TAM_PAGE_GRANULES; at += 64) {
        for (uint64_t cells = tam_bytes64_having(states + at, wanted); cells; cells &= cells - 1) {
            size_t granule = at + (size_t)__builtin_ctzll(cells);
            unsigned shape = tam_state_shape(__atomic_load_n(&states[granule], __ATOMIC_RELAXED));
            top[count] = tam_grey_at(granule, shape);
            count += shape - 1 < TAM_SORT_LEAF; // It may have just been freed.
        }
    }
    marker->stack.count += count;
}

static void rescan_page(struct tam_marker *marker, size_t page)
{
    struct tam_page entry = tam_page_entry(page);
    if (tam_unlikely(tam_on_rescan))
        tam_on_rescan(page);
    if (entry.use == TAM_PAGE_CELLS) {
        rescan_cells(marker, page, rescanned_states(&entry));
    } else if (entry.use != TAM_PAGE_UNUSED) {
        size_t first = page - (entry.use == TAM_PAGE_LARGE_REST ? entry.distance : 0);
        if (!(tam_space.states[first * TAM_PAGE_GRANULES] & rescanned_states(&entry)))
            return;
        // A descriptor in the last page may have changed what all the others mean.
        struct tam_object object = tam_object_starting_at(tam_page_address(first));
        if (tam_state_sort(object.state) == TAM_SORT_DESCRIBED &&
            (page == first || page + 1 == tam_object_end_page(object)))
            scan_object(marker, object);
        else
            tam_marker_push_task(marker, TAM_GREY_WORDS, page * TAM_PAGE_GRANULES,
                                 TAM_PAGE_GRANULES);
    }
}

// A card that the barrier has just set again waits for the next pause.
static bool take_card(uint8_t *card)
{
    uint8_t due = tam_due_card;
    if (due == TAM_CARD_RIPE)
        return __atomic_compare_exchange_n(card, &due, 0, false, __ATOMIC_RELAXED,
                                           __ATOMIC_RELAXED);
    *card = 0;
    return true;
}

static void rescan_cards(struct tam_marker *marker, tam_grey grey)
{
    size_t page = tam_grey_granule(grey) / TAM_PAGE_GRANULES;
    size_t end = page + split(marker, grey, TAM_PAGE_GRANULES, SLICE_PAGES);
    size_t taken[PAGES_AT_ONCE];
    size_t count = 0;
    for (uint8_t *card; count < PAGES_AT_ONCE &&
                        (card = memchr(tam_space.cards + page, tam_due_card, end - page));) {
        page = (size_t)(card - tam_space.cards) + 1;
        if (take_card(card))
            taken[count++] = page - 1;
        __builtin_prefetch(tam_space.states + (page + PAGES_AT_ONCE) * TAM_PAGE_GRANULES);
    }
    if (count == PAGES_AT_ONCE)
        tam_marker_push_task(marker, TAM_GREY_CARDS, page * TAM_PAGE_GRANULES, end - page);
    // Either the barrier's card comes after the clearing, or its store is seen by the rescan.
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    tam_hand_over_point();
    while (count)
        rescan_page(marker, taken[--count]);
    tam_marker_count_steps(marker, 4 * PAGES_AT_ONCE);
}

void tam_task_run(struct tam_marker *marker, tam_grey grey)
{
    if (tam_grey_shape(grey) == TAM_GREY_WORDS)
        scan_slice(marker, grey);
    else if (tam_grey_shape(grey) == TAM_GREY_CARDS)
        rescan_cards(marker, grey);
    else
        scan_object(marker, tam_object_starting_at(tam_granule_address(tam_grey_granule(grey))));
}

void tam_task_defer(tam_grey grey)
{
    const char *begin = tam_granule_address(tam_grey_granule(grey));
    if (tam_grey_shape(grey) == TAM_GREY_CARDS)
        return;
    struct tam_object part = tam_object_starting_at(begin);
    part.bytes = tam_grey_shape(grey) == TAM_GREY_WORDS ? tam_grey_count(grey) * TAM_GRANULE
                                                        : tam_readable_bytes(part);
    tam_cards_set_object(part);
}
