#include "gc/cycle/pace.h"

#include "gc/alloc/ledger.h"
#include "gc/cycle/finalize.h"
#include "gc/cycle/idle.h"
#include "gc/cycle/pause.h"
#include "gc/cycle/protection.h"
#include "gc/cycle/rounds.h"
#include "gc/cycle/tidy.h"
#include "gc/mark/dirty.h"
#include "gc/mark/workers.h"
#include "gc/os/delay.h"
#include "gc/os/system.h"
#include "gc/process/fork.h"

#include <errno.h>

enum mood {
    DUTIFUL, // Does what the allocation owes.
    EAGER,   // Does a slice of any collection that is under way.
    FORCED,  // And starts one if none is.
};

bool tam_pace_is_held_up;

static struct tam_next_pause start_collection(void)
{
    uint64_t limit_ns = tam_schedule_first_limit();
    if (!limit_ns && !tam_dirty_available())
        limit_ns = TAM_FOREVER;
    if (limit_ns) {
        bool is_ready = tam_protection_prepare_step();
        return (struct tam_next_pause){
            .wanted = is_ready, .is_being_prepared = !is_ready, .limit_ns = limit_ns};
    }
    tam_rounds_begin();
    return tam_rounds_advance(0, false);
}

// GC_disable holds up a collection's marking, and cells that are freed by hand cannot be swept
// meanwhile. A collection that was only interrupted now and then would have ended before this many.
static bool is_stuck_with_dropped_cells(void)
{
    return GC_dont_gc && tam_cycle_is_marking() &&
           __atomic_load_n(&tam_ledger.dropped, __ATOMIC_RELAXED) / 2 > tam_schedule.pacer.budget;
}

// Does a step of whatever is under way or due, and returns the pause that has to follow, if any.
static struct tam_next_pause decide(size_t request, enum mood mood)
{
    if (is_stuck_with_dropped_cells())
        tam_cycle_abandon();
    if (tam_cycle_is_marking())
        return GC_dont_gc ? (struct tam_next_pause){0}
                          : tam_rounds_advance(request, mood != DUTIFUL);
    bool is_due = mood == FORCED || tam_schedule_is_due(request);
    if (tam_sweeping || tam_cycle.phase == TAM_SWEEPING) {
        // Until the sweep is over the budget is the last one's, and it may well be spent.
        tam_cycle_sweep(is_due ? SIZE_MAX : TAM_SWEEP_STEP_PAGES);
        is_due = is_due && (mood == FORCED || tam_schedule_is_due(request));
    }
    if (!tam_tidy_reuse_dropped_cells(is_due) && is_due && !GC_dont_gc &&
        (mood == FORCED || !tam_schedule.manual_only))
        return start_collection();
    if (tam_cycle.phase == TAM_IDLE)
        tam_tidy_step();
    return (struct tam_next_pause){0};
}

// Whoever has the lock is doing the collector's work, or the program's. Waiting for a slice's time
// is as good as marking for it; only a thread that is far ahead of the collector waits for good.
static bool take_lock(size_t request, enum mood mood)
{
    if (tam_try_lock(&tam_collector_lock))
        return true;
    bool must_wait = mood != DUTIFUL || tam_schedule_is_overspent(request);
    return tam_lock_within(&tam_collector_lock,
                           must_wait ? TAM_FOREVER
                                     : tam_stalls_short_ns(tam_schedule_target_ns()) / 2);
}

// Returns whether a collection is under way and can go on.
static bool pace(size_t request, enum mood mood)
{
    tam_assert_not_held(&tam_collector_lock);
    tam_fork_catch_up();
    if (!take_lock(request, mood))
        return true;
    struct tam_next_pause pause = decide(request, mood);
    size_t moves = tam_cycle.moves;
    bool is_marking = tam_cycle_is_marking();
    bool is_under_way = tam_cycle.phase != TAM_IDLE;
    tam_store_relaxed(tam_pace_is_held_up,
                      GC_dont_gc && (is_marking || tam_schedule_is_due(request)));
    tam_schedule_set_attention(is_under_way || tam_tidy_is_pending());
    tam_ledger_report_size_locked();
    tam_unlock(&tam_collector_lock);

    tam_hand_over_point();
    if (pause.wanted)
        tam_collect_step(pause.limit_ns, moves);
    else if (is_marking)
        tam_workers_start();
    tam_idle_start_janitor();
    // The pause may have been the last.
    is_under_way = __atomic_load_n(&tam_cycle.phase, __ATOMIC_RELAXED) != TAM_IDLE;
    return !GC_dont_gc && (is_under_way || pause.is_being_prepared);
}

static bool pace_and_finalize(size_t request, enum mood mood)
{
    int saved_errno = errno;
    GC_word number = __atomic_load_n(&GC_gc_no, __ATOMIC_RELAXED);
    bool has_more = pace(request, mood);
    errno = saved_errno;
    if (number != __atomic_load_n(&GC_gc_no, __ATOMIC_RELAXED) || tam_idle_has_collected())
        tam_finalize_or_notify();
    return has_more;
}

// A collection takes several steps, however little there is to mark. If a huge request did only
// one, the heap would grow by several such requests meanwhile, and each round would mark another.
void tam_pace(size_t request)
{
    GC_word number = tam_load_relaxed(GC_gc_no);
    uint64_t patience_ns = tam_schedule_patience_ns(request);
    if (!pace_and_finalize(request, DUTIFUL) || !patience_ns)
        return;
    uint64_t deadline_ns = tam_now_ns() + patience_ns;
    while (number == tam_load_relaxed(GC_gc_no) && tam_now_ns() < deadline_ns &&
           pace_and_finalize(request, EAGER)) {
    }
}

bool tam_pace_a_little(void)
{
    return pace_and_finalize(0, EAGER);
}

void tam_pace_stress(void)
{
    pace_and_finalize(0, FORCED);
}

bool tam_pace_unasked(bool starts)
{
    return pace(0, starts ? FORCED : EAGER);
}

void tam_pace_catch_up(void)
{
    if (tam_cycle.phase == TAM_SWEEPING)
        tam_cycle_sweep(SIZE_MAX);
}
