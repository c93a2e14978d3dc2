#include "gc/cycle/rounds.h"

#include "gc/cycle/pause.h"
#include "gc/cycle/root_scan.h"
#include "gc/cycle/schedule.h"
#include "gc/mark/courtesy.h"
#include "gc/mark/dirty.h"
#include "gc/mark/mark.h"
#include "gc/mark/workers.h"
#include "gc/os/system.h"
#include "gc/weak/weak.h"

// If rounds have not become short after this many, every other one ends in an attempt to finish.
enum { PATIENT_ROUNDS = 12 };

static struct {
    unsigned number;
    unsigned failures;  // Of pauses that tried to finish.
    bool has_failed;    // In this round.
    uint64_t began_ns;  // When this round's protecting did.
    uint64_t before_ns; // How long the round before took.
    uint64_t work_before_ns;
    uint64_t slice_ended_ns;
    struct tam_convergence convergence;
} rounds;

static void start_round(void)
{
    uint64_t now = tam_now_ns();
    rounds.before_ns = rounds.number ? now - rounds.began_ns : 0;
    __atomic_store_n(&tam_cycle.is_closing, ++rounds.number > 1, __ATOMIC_RELAXED);
    rounds.has_failed = false;
    rounds.began_ns = now;
    tam_dirty_set_manner(false, tam_workers_count() == 1);
    tam_cycle_protect();
}

void tam_rounds_begin(void)
{
    rounds = (__typeof__(rounds)){0};
    tam_cycle_open(tam_schedule.next_is_young, false);
    start_round();
}

void tam_rounds_go_on(bool tried)
{
    // The first pause was meant to be the only one, and no page has been protected for it.
    if (!tam_cycle.report.concurrent) {
        const struct tam_pause *pause = &tam_cycle.report.last_pause;
        tam_cycle.report.late_ns = pause->marked_ns - pause->stopped_ns;
        rounds = (__typeof__(rounds)){0};
        start_round();
        return;
    }
    rounds.failures += tried;
    rounds.has_failed = tried;
    if (!tried)
        rounds.work_before_ns = tam_work_busy_ns();
    tam_cycle_trace();
}

static void assist(void *deadline_ns)
{
    tam_my_marker = tam_leader;
    tam_work_join(*(uint64_t *)deadline_ns, NULL);
    tam_work_hand_over();
    tam_my_marker = NULL;
}

// Work between pauses that may take several slices.
struct slice {
    uint64_t deadline_ns;
    bool has_finished;
};

static bool finishes_within(void (*work)(void *slice), uint64_t slice_ns)
{
    struct slice slice = {.deadline_ns = tam_now_ns() + slice_ns};
    tam_collect_on_own_stack(work, &slice);
    return slice.has_finished;
}

static void presettle(void *argument)
{
    struct slice *slice = argument;
    uint64_t began_ns = tam_now_ns();
    bool has_scanned = tam_root_scan_ahead(slice->deadline_ns);
    tam_cycle.report.roots_ahead_ns += tam_now_ns() - began_ns;
    slice->has_finished = has_scanned && tam_weak_presettle(slice->deadline_ns);
    uint64_t ns = tam_now_ns() - began_ns;
    tam_cycle.report.ahead_ns += ns;
    tam_cycle.report.assist_ns += ns;
    tam_work_hand_over();
}

// A pause would have to deal with what has been written since this round's protecting. The work
// that the round has found tells what that costs, for as long a time as the round before.
static uint64_t expected_pause_ns(uint64_t work_ns)
{
    double since_ns = (double)(tam_now_ns() - rounds.began_ns);
    return (uint64_t)(rounds.before_ns ? (double)work_ns * since_ns / (double)rounds.before_ns
                                       : since_ns);
}

static void protect_roots(void *argument)
{
    struct slice *slice = argument;
    slice->has_finished = tam_root_scan_protect(slice->deadline_ns);
}

static struct tam_next_pause end_protecting(uint64_t slice_ns)
{
    return (struct tam_next_pause){.wanted = finishes_within(protect_roots, slice_ns)};
}

static struct tam_next_pause end_round(uint64_t slice_ns)
{
    if (tam_cycle.phase == TAM_PROTECTING)
        return end_protecting(slice_ns);
    struct tam_report *report = &tam_cycle.report;
    if (!report->first_work_ns) {
        report->first_work_ns = report->work_ns;
        report->first_protecting_ns = rounds.work_before_ns - tam_cycle.work_before_ns;
        report->first_marked = report->marked;
        report->weak_entries = tam_weak_unsettled();
    }
    if (!finishes_within(presettle, slice_ns))
        return (struct tam_next_pause){0};
    struct tam_forecast forecast = tam_schedule_forecast();
    forecast.roots_ns = report->least_stopped_ns;
    uint64_t limit_ns = tam_stalls_final_limit(forecast, tam_schedule_target_ns(), rounds.failures);
    if (slice_ns == TAM_UNTIL_THE_END)
        return (struct tam_next_pause){.wanted = true, .limit_ns = TAM_FOREVER};
    uint64_t work_ns = tam_work_busy_ns() - rounds.work_before_ns;
    uint64_t time_ns = tam_stalls_time_to_finish(rounds.convergence, expected_pause_ns(work_ns),
                                                 tam_schedule_target_ns());
    if (!rounds.has_failed && !tam_root_scan_has_put_off() &&
        (time_ns || (rounds.number > PATIENT_ROUNDS && rounds.number % 2)))
        return (struct tam_next_pause){.wanted = true, .limit_ns = tam_max(limit_ns, time_ns)};
    tam_stalls_note_round(&rounds.convergence, work_ns);
    start_round();
    return tam_work_is_done() ? end_protecting(slice_ns) : (struct tam_next_pause){0};
}

struct tam_next_pause tam_rounds_advance(size_t request, bool eager)
{
    tam_assert(tam_cycle_is_marking());
    tam_note_processor();
    uint64_t target_ns = tam_schedule_target_ns();
    if (tam_schedule.is_urgent || target_ns == TAM_FOREVER)
        return (struct tam_next_pause){.wanted = true, .limit_ns = TAM_FOREVER};
    uint64_t slice_ns = tam_stalls_short_ns(target_ns) / 2;
    struct tam_progress progress = tam_schedule_progress(request);
    tam_cycle_count_work();
    progress.work_ns = tam_cycle.report.work_ns;
    progress.is_closing = tam_cycle.is_closing;
    progress.since_slice_ns = tam_now_ns() - rounds.slice_ended_ns;
    uint64_t owed_ns = tam_stalls_assist(progress, target_ns);
    if (eager)
        owed_ns = tam_max(owed_ns, slice_ns);
    if (owed_ns && !tam_work_is_done()) {
        uint64_t began_ns = tam_now_ns();
        tam_collect_on_own_stack(assist, &(uint64_t){began_ns + owed_ns});
        rounds.slice_ended_ns = tam_now_ns();
        tam_cycle.report.assist_ns += rounds.slice_ended_ns - began_ns;
        tam_cycle_count_work();
    }
    return tam_work_is_done() ? end_round(tam_max(owed_ns, slice_ns)) : (struct tam_next_pause){0};
}
