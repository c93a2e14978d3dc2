#include "gc/mark/mark.h"

#include "gc/heap/cards.h"
#include "gc/heap/sweep.h"
#include "gc/mark/await.h"
#include "gc/mark/claim.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/dirty.h"
#include "gc/mark/tasks.h"

static uint64_t deadline;
static int (*stop_request)(void);
static bool told_to_stop;

void tam_mark_enter_pause(void)
{
    tam_assert(!tam_marking_in_pause && !tam_sweeping);
    tam_work_close();
    tam_work_end_chore();
    tam_work_set_careful(false);
    tam_my_marker = tam_leader;
    tam_marking_in_pause = true;
    tam_mark_set_deadline(TAM_FOREVER, NULL);
}

void tam_mark_set_deadline(uint64_t deadline_ns, int (*should_stop)(void))
{
    deadline = deadline_ns;
    stop_request = should_stop;
    told_to_stop = false;
}

static int ask_whether_to_stop(void)
{
    return told_to_stop = told_to_stop || stop_request();
}

bool tam_mark_was_told_to_stop(void)
{
    return told_to_stop;
}

void tam_mark_leave_pause(void)
{
    tam_work_close();
    // Roots can be read only now. This also marks each object that a stopped thread is freeing.
    tam_work_read_spans();
    tam_await_end();
    for (const void *object; (object = tam_work_take_leftover());)
        tam_cards_set_object(tam_object_starting_at(object));
    tam_marking_in_pause = false;
    tam_my_marker = NULL;
}

void tam_mark_begin_full(void)
{
    tam_assert(tam_marking_in_pause);
    tam_trail_turn();
    tam_space.colour ^= TAM_UNCOLLECTABLE;
    size_t end = tam_space_pages();
    for (uint8_t *card = tam_space.cards, *last = card + end;
         (card = memchr(card, 1, (size_t)(last - card)));)
        memset(card, 0, tam_min(256, (size_t)(last - card)));
}

void tam_mark_heap_roots(void)
{
    tam_cards_set_within(TAM_BITMAP_ROOTED, 0, tam_space_pages());
}

void tam_mark_push_cards(void)
{
    tam_due_card = tam_tracking == TAM_TRACKING_BARRIER ? TAM_CARD_RIPE : TAM_CARD_SET;
    for (uint8_t *card = tam_space.cards, *last = card + tam_space_pages();
         tam_due_card == TAM_CARD_RIPE &&
         (card = memchr(card, TAM_CARD_SET, (size_t)(last - card)));)
        *card++ = TAM_CARD_RIPE;
    tam_marker_push_task(tam_leader, TAM_GREY_CARDS, 0, tam_space_pages());
}

// In a chain of ephemerons each awaited object leads to the next, which need not go through a round
// of marking only to be left over. It does after a while, so that the deadline is looked at.
static const void *take_leftover(size_t taken)
{
    const void *object = tam_work_take_leftover();
    if (object || !tam_leader->stack.count || taken == 0 || taken >= TAM_STEPS_PER_POLL)
        return object;
    tam_grey top = tam_leader->stack.items[tam_leader->stack.count - 1];
    if ((tam_grey_shape(top) & ~(unsigned)TAM_LENGTH_MASK) != TAM_SORT_AWAITED)
        return NULL;
    tam_leader->stack.count--;
    return tam_granule_address(tam_grey_granule(top));
}

static bool scan_leftovers(void)
{
    size_t taken = 0;
    for (const void *object; (object = take_leftover(taken)); taken++) {
        if (tam_survives(object))
            tam_await_resolve(object);
        tam_mark_referents(tam_object_starting_at(object));
    }
    return taken > 0;
}

// With no memory for a deeper stack, marking still ends: each pass marks more.
static bool recover_lost_objects(void)
{
    if (!tam_work_take_loss())
        return false;
    tam_mark_push_cards();
    return true;
}

bool tam_mark_drain(void)
{
    tam_assert(tam_marking_in_pause);
    bool done;
    do {
        // Some finalizers have a drain each, and opening the work costs more than most of those.
        tam_marker_trace_a_few(tam_leader);
        done = tam_work_join(deadline, stop_request ? ask_whether_to_stop : NULL);
        tam_work_close();
    } while (done && (scan_leftovers() || recover_lost_objects()));
    return done;
}

void tam_mark_referents(struct tam_object object)
{
    tam_scan_object(tam_leader, object, tam_await_true_sort(object));
}
