#include "gc/cycle/cycle.h"

#include "gc/alloc/free.h"
#include "gc/alloc/ledger.h"
#include "gc/alloc/sites.h"
#include "gc/cycle/client_roots.h"
#include "gc/cycle/events.h"
#include "gc/cycle/root_scan.h"
#include "gc/cycle/schedule.h"
#include "gc/heap/restless.h"
#include "gc/mark/courtesy.h"
#include "gc/mark/dirty.h"
#include "gc/mark/mark.h"
#include "gc/os/system.h"
#include "gc/weak/disclaim.h"
#include "gc/weak/weak.h"

struct tam_cycle tam_cycle;

// This thread has the heap lock, and may be in a callback of the program's.
static _Thread_local bool is_reclaiming;

static void enter_phase(enum tam_phase phase)
{
    tam_assert_held(&tam_collector_lock);
    tam_cycle.moves++;
    __atomic_store_n(&tam_cycle.phase, phase, __ATOMIC_RELAXED);
    if (!tam_cycle_is_marking())
        __atomic_store_n(&tam_cycle.is_closing, false, __ATOMIC_RELAXED);
}

void tam_cycle_open(bool young, bool requested)
{
    tam_assert(tam_cycle.phase == TAM_IDLE);
    tam_cycle.report =
        (struct tam_report){.young = young, .requested = requested, .began_ns = tam_now_ns()};
    tam_cycle.work_before_ns = tam_work_busy_ns();
    tam_cycle.marked_before = tam_work_marked();
    tam_schedule_note_opening();
    enter_phase(TAM_TRACING);
}

void tam_cycle_count_work(void)
{
    tam_cycle.report.work_ns = tam_work_busy_ns() - tam_cycle.work_before_ns;
    tam_cycle.report.marked = tam_saturating_sub(tam_work_marked(), tam_cycle.marked_before);
}

void tam_cycle_protect(void)
{
    tam_assert(tam_cycle_is_marking());
    tam_cycle.report.concurrent = true;
    tam_work_close();
    tam_work_begin_chore(tam_dirty_protect_piece, tam_dirty_prepare_protection());
    tam_work_hand_over();
    tam_root_scan_begin_protecting(false);
    enter_phase(TAM_PROTECTING);
}

void tam_cycle_trace(void)
{
    tam_assert(tam_cycle_is_marking() && tam_cycle.has_marks);
    tam_work_hand_over();
    enter_phase(TAM_TRACING);
}

static void begin_marking(void)
{
    if (tam_cycle.marks_are_partial)
        tam_sweep_erase_marks();
    tam_cycle.report.young &= !tam_cycle.marks_are_partial;
    tam_cycle.marks_are_partial = false;
    tam_cycle.has_marks = true;
    if (!tam_cycle.report.young) {
        tam_mark_begin_full();
        tam_mark_heap_roots();
    }
    tam_root_scan_begin(tam_cycle.report.young);
    tam_weak_begin(tam_cycle.report.young);
    tam_event_marking();
}

static bool is_live(const void *object)
{
    return tam_survives(object);
}

// Asking the program about objects puts the deadline back, since any later pause would have to ask
// about them all again.
static enum tam_marking finish_marking(uint64_t deadline_ns, int (*should_stop)(void))
{
    const size_t asked_before = tam_work_asked();
    for (uint64_t until_ns = deadline_ns;;) {
        tam_mark_set_deadline(until_ns, should_stop);
        bool is_finished = tam_root_scan_finish();
        tam_cycle.report.asked = tam_work_asked() - asked_before;
        if (is_finished)
            return TAM_MARKING_FINISHED;
        if (tam_mark_was_told_to_stop())
            return TAM_MARKING_FAILED;
        until_ns = tam_dirty_available()
                       ? deadline_ns + tam_stalls_time_to_ask(tam_cycle.report.asked)
                       : TAM_FOREVER;
        if (until_ns <= tam_now_ns())
            return TAM_MARKING_UNFINISHED;
    }
}

static enum tam_marking mark(uint64_t limit_ns, int (*should_stop)(void))
{
    struct tam_report *report = &tam_cycle.report;
    if (tam_cycle.was_unmarked) {
        tam_cycle.marks_are_partial |= tam_cycle.has_marks;
        tam_cycle.was_unmarked = tam_cycle.has_marks = report->young = false;
        tam_work_discard();
    }
    bool begins = !tam_cycle.has_marks;
    if (!tam_dirty_check()) {
        // A pause that was only to read the roots has not prepared to finish, so the next one does.
        tam_schedule.is_urgent = true;
        limit_ns = limit_ns ? TAM_FOREVER : 0;
        report->young &= !begins;
    }
    if (begins)
        begin_marking();
    // A full collection that has only just begun has scanned nothing that could have been written.
    if (limit_ns && (!begins || report->young)) {
        tam_dirty_read();
        tam_caches_set_cards_of_newest();
    }
    tam_mark_push_cards();
    if (limit_ns)
        tam_weak_mark_roots();
    if (!tam_root_scan(report, limit_ns))
        return TAM_MARKING_FAILED;
    // The roots callback has cleared a mark, and what points to that object will not be rescanned.
    bool must_restart = tam_cycle.was_unmarked && (!begins || report->young);
    tam_schedule.is_urgent |= must_restart;
    if (!limit_ns || must_restart || tam_root_scan_has_put_off())
        return TAM_MARKING_UNFINISHED;

    uint64_t began_ns = tam_now_ns();
    // A later pause gets its time however long the roots took, or it might never finish.
    uint64_t from_ns = report->concurrent ? began_ns : report->last_pause.stopped_ns;
    enum tam_marking outcome =
        finish_marking(from_ns + tam_min(limit_ns, TAM_FOREVER - from_ns), should_stop);
    if (outcome != TAM_MARKING_FINISHED)
        return outcome;
    report->final_marking_ns = tam_now_ns() - began_ns;
    return TAM_MARKING_FINISHED;
}

// This cannot be undone. But a thread that has run meanwhile may have read a link before it was
// cleared, and then nothing may be freed.
static enum tam_marking settle(struct tam_report *report)
{
    bool has_weak = tam_weak_in_use();
    tam_mark_set_deadline(TAM_FOREVER, NULL);
    tam_event_settling(report, tam_weak_settle);
    if (has_weak && !tam_world_has_stayed_still())
        return TAM_MARKING_DISTURBED;
    tam_roots_forget_dead_owners(is_live);
    return TAM_MARKING_FINISHED;
}

enum tam_marking tam_cycle_mark(uint64_t limit_ns, int (*should_stop)(void))
{
    tam_assert(tam_cycle_is_marking());
    tam_assert_held(&tam_heap_lock);
    struct tam_report *report = &tam_cycle.report;
    tam_cycle.moves++;
    tam_work_expect_much(!report->concurrent && tam_schedule_expects_to_share());
    if (tam_verifying)
        tam_client_roots_open();
    tam_caches_find_restless_pages();
    tam_mark_enter_pause();
    enum tam_marking outcome = mark(limit_ns, should_stop);
    if (outcome == TAM_MARKING_FINISHED)
        tam_restless_condemn();
    report->last_pause.marked_ns = tam_now_ns();
    if (outcome != TAM_MARKING_FAILED && !tam_world_has_stayed_still())
        outcome = TAM_MARKING_DISTURBED;
    if (outcome == TAM_MARKING_FINISHED)
        outcome = settle(report);
    tam_work_expect_much(false);
    tam_mark_leave_pause();
    tam_client_roots_close();
    if (outcome == TAM_MARKING_UNFINISHED)
        tam_edits_close_for_marking();
    else if (outcome == TAM_MARKING_FINISHED)
        tam_cycle.has_marks = false;
    else
        tam_cycle_abandon();
    return outcome;
}

void tam_cycle_begin_sweep(bool thrifty)
{
    struct tam_report *report = &tam_cycle.report;
    tam_assert(!tam_cycle.has_marks && !tam_leader->stack.count);
    is_reclaiming = true;
    tam_cycle_count_work();
    tam_event_marked(report);
    tam_bins_take_from_threads(report->requested);
    tam_bins_drop_cells(report->requested ? SIZE_MAX : TAM_BINS_STEP_CELLS);
    tam_schedule_note_marked(report);
    tam_ledger_end_marking();
    tam_sites_learn();
    tam_sweep_begin(report->young ? TAM_SWEEP_YOUNG : TAM_SWEEP_FULL, thrifty);
    tam_edits_close_for_sweeping();
    tam_event_sweeping(report);
    GC_gc_no++;
    enter_phase(TAM_SWEEPING);
}

static void release_disclaimed(struct tam_object object)
{
    if (object.page->notes & TAM_NOTE_REGISTERED)
        tam_weak_forget(object);
    if (object.page->notes >= TAM_NOTE_SAMPLE)
        tam_event_sample_freed(object);
    tam_free_memory(object);
}

static void help_to_sweep(void)
{
    if (!tam_sweep_help())
        return;
    tam_work_send_on_errand(help_to_sweep); // For the next helper.
    while (tam_sweep_help())
        tam_make_way();
}

static void invite_sweepers(void)
{
    // A small heap's sweep is over about when a sleeping helper wakes.
    bool is_worthwhile = tam_cycle.report.concurrent || tam_footprint.used >= 16 * TAM_MIB;
    if (!is_worthwhile || !GC_parallel || !tam_sweeping)
        return;
    tam_sweep_welcome_helpers();
    tam_work_send_on_errand(help_to_sweep);
}

void tam_cycle_release_the_dead(void)
{
    tam_assert(tam_cycle.phase == TAM_SWEEPING);
    tam_work_discard();
    tam_free_deferred();
    tam_event_resumed();
    tam_disclaim_run(release_disclaimed);
    is_reclaiming = false;
    invite_sweepers();
}

void tam_cycle_abandon(void)
{
    tam_schedule.next_is_young = false;
    if (!tam_cycle_is_marking())
        return;
    tam_work_close();
    tam_work_discard();
    tam_edits_forget_markers();
    tam_cycle.marks_are_partial |= tam_cycle.has_marks;
    tam_cycle.has_marks = false;
    enter_phase(TAM_IDLE);
}

// The marked objects that point to it would not be rescanned, so the next pause starts afresh. And
// a sweep would take it for dead.
void tam_cycle_note_unmarking(struct tam_object object)
{
    __atomic_store_n(&tam_cycle.was_unmarked, true, __ATOMIC_RELAXED);
    if (__atomic_load_n(&tam_sweeping, __ATOMIC_ACQUIRE) && !is_reclaiming) {
        TAM_HEAP_LOCK_SCOPE();
        tam_sweep_finish();
    }
    object.page->touched = true;
}

// To a sweep, a cell in a bin is like an object. But it must not earn a larger budget.
static struct tam_census live_census(void)
{
    struct tam_census live = tam_sweep_census();
    struct tam_census binned = tam_bins_census();
    live.scanned = tam_saturating_sub(live.scanned, binned.scanned);
    live.leaf = tam_saturating_sub(live.leaf, binned.leaf);
    return live;
}

void tam_cycle_sweep(size_t pages)
{
    tam_assert_held(&tam_collector_lock);
    tam_lock(&tam_heap_lock);
    tam_sweep_step(pages);
    bool is_over = !tam_sweeping && tam_cycle.phase == TAM_SWEEPING;
    struct tam_report *report = &tam_cycle.report;
    if (is_over) {
        report->swept_ns = tam_now_ns();
        report->live = live_census();
        tam_schedule_plan_next(report);
        tam_ledger_end_sweep(report->live);
    }
    tam_unlock(&tam_heap_lock);
    if (!is_over)
        return;
    enter_phase(TAM_IDLE);
    tam_event_collected(report, GC_gc_no);
}
