#include "gc/cycle/schedule.h"

#include "gc/alloc/ledger.h"
#include "gc/cycle/control_group.h"
#include "gc/cycle/cycle.h"
#include "gc/cycle/large_roots.h"
#include "gc/cycle/protection.h"
#include "gc/cycle/root_scan.h"
#include "gc/cycle/scarcity.h"
#include "gc/cycle/tidy.h"
#include "gc/heap/vacancies.h"
#include "gc/mark/dirty.h"
#include "gc/mark/workers.h"
#include "gc/os/system.h"
#include "gc/policy/generations.h"
#include "gc/weak/disclaim.h"
#include "gc/weak/finalizers.h"
#include "gc/weak/weak.h"

// A write to a protected page, and protecting it again. Measured at 0.7 to 1.6 us.
#define FAULT_NS 1000
// A pause's look at a weak link or a finalizer. Measured at 7 to 25.
#define WEAK_ENTRY_NS 15
// Sweeping a page that has survivors, which every full collection does again. Measured at 20 to 50.
#define VISIT_NS 30
// Stopping a thread costs about as much as scanning this much.
#define THREAD_BYTES (4 * TAM_KIB)
// And so does reaching a fiber's stack, through cold page tables.
#define RANGE_BYTES (4 * TAM_KIB)
// Marking that takes less than this gains too little from a helper to be worth a thread.
#define HELPER_WORTHY_NS (TAM_NS_PER_MS / 2)
// A first collection has no timing to go by.
#define HELPER_WORTHY_BYTES (32 * TAM_MIB)

// An old object's finalizer, and whatever it is to release, waits for a full collection.
enum { LONGEST_SERIES_WITH_FINALIZERS = 4 };

struct tam_schedule tam_schedule = {.least_budget = 1, .soft_limit = SIZE_MAX};

static struct tam_generations generations;
static struct tam_forecast forecasts[2]; // Of a full collection, and a young one.
static struct tam_pacer_sample last_full;
static size_t outside_at_last_full;
static size_t tables_at_last_full;
static size_t lead;        // How much before the end of the budget the next collection begins.
static bool wants_helpers; // Atomic.

// Of the collection under way, in terms of tam_schedule_spent.
static size_t opened_at;
static size_t to_end_at;

// Between the ends of the last two collections' marking.
static struct {
    uint64_t ended_ns;
    uint64_t program_ns;
    size_t faults_before;
    size_t faults;
    size_t allocated;
    size_t allocated_while_marking;
    size_t wasted;
    size_t vacant_at_start;
    double vacant_share_used;
} interval = {.vacant_share_used = 1};

static struct tam_pacer_limits limits(void)
{
    return (struct tam_pacer_limits){
        .divisor = GC_free_space_divisor * (GC_dont_expand ? 2 : 1),
        .least_budget = tam_schedule.least_budget,
        .ceiling = tam_min(tam_schedule.soft_limit, tam_control_group_ceiling()),
        .heap_limit = tam_footprint.limit,
    };
}

void tam_schedule_set_target(uint64_t ns)
{
    __atomic_store_n(&GC_time_limit, tam_min(ns / TAM_NS_PER_MS, GC_TIME_UNLIMITED),
                     __ATOMIC_RELAXED);
    __atomic_store_n(&tam_schedule.target_extra_ns, ns % TAM_NS_PER_MS, __ATOMIC_RELAXED);
}

uint64_t tam_schedule_target_ns(void)
{
    unsigned long ms = __atomic_load_n(&GC_time_limit, __ATOMIC_RELAXED);
    return ms >= GC_TIME_UNLIMITED
               ? TAM_FOREVER
               : ms * TAM_NS_PER_MS +
                     __atomic_load_n(&tam_schedule.target_extra_ns, __ATOMIC_RELAXED);
}

bool tam_schedule_wants_helpers(void)
{
    return __atomic_load_n(&wants_helpers, __ATOMIC_RELAXED) ||
           __atomic_load_n(&tam_ledger.allocated, __ATOMIC_RELAXED) >= HELPER_WORTHY_BYTES;
}

bool tam_schedule_expects_to_share(void)
{
    return tam_schedule_forecast().work_ns >= HELPER_WORTHY_NS / 2;
}

// Like the budget, a promise must leave empty pages under a heap limit.
static size_t promised_room(void)
{
    size_t promised = tam_min(tam_ledger.promised, tam_footprint.limit / 2);
    return tam_saturating_sub(promised, tam_footprint.used + tam_schedule.outside +
                                            tam_schedule.spent_on_tables);
}

size_t tam_schedule_room(void)
{
    return tam_max(tam_saturating_sub(tam_schedule.pacer.budget, tam_schedule_spent()),
                   promised_room());
}

bool tam_schedule_is_overspent(size_t request)
{
    size_t budget = tam_schedule.pacer.budget;
    return tam_schedule_spent() + request > budget + budget / 8 && !promised_room();
}

uint64_t tam_schedule_patience_ns(size_t request)
{
    return tam_stalls_patience(request, tam_schedule_spent(), tam_schedule.pacer.budget,
                               tam_schedule_target_ns());
}

void tam_schedule_count_claim(size_t bytes)
{
    tam_assert_held(&tam_heap_lock);
    tam_schedule_spend(bytes);
    tam_ledger_add(&tam_ledger.allocated, bytes);
    tam_ledger.claims++;
}

void tam_schedule_count_reusable(size_t bytes)
{
    tam_assert_held(&tam_collector_lock);
    tam_schedule.pacer.budget += tam_saturating_sub(bytes, tam_schedule_spent()) / 2;
    tam_schedule_refund(bytes);
}

static size_t due_at(void)
{
    size_t spent = tam_schedule_spent();
    size_t budget = tam_schedule.pacer.budget;
    // A collection that has to wait for exhaustion is one long pause.
    if (lead && tam_footprint.limit != SIZE_MAX)
        budget = tam_min(budget, spent + tam_vacant_bytes +
                                     tam_saturating_sub(tam_footprint.limit, tam_footprint.used));
    size_t at = budget - tam_min(lead, budget - budget / 8);
    return promised_room() ? tam_max(at, spent + promised_room() + 1) : at;
}

bool tam_schedule_is_due(size_t request)
{
    size_t spent = tam_schedule_spent();
    size_t budget = tam_schedule.pacer.budget;
    // A huge request sees the collection through, and so needs no lead. Unless memory is short, it
    // may pass the budget by as much as it would otherwise leave unused.
    bool can_wait = tam_stalls_is_huge(request, budget) && !tam_schedule.pacer.is_squeezed &&
                    spent + request / 2 < budget;
    return tam_schedule.is_wanted || (!can_wait && spent + request >= due_at());
}

void tam_schedule_set_attention(bool now)
{
    size_t at = now || tam_schedule.is_wanted ? 0 : due_at();
    // While collection is disabled, a look now and then is enough.
    if (!now && (GC_dont_gc || tam_schedule.manual_only))
        at = tam_max(at, tam_schedule_spent() + TAM_MIB / 4);
    __atomic_store_n(&tam_schedule.next_attention, at, __ATOMIC_RELAXED);
}

void tam_schedule_prefer_barrier(void)
{
    if (tam_tracking == TAM_TRACKING_KERNEL)
        tam_cycle_abandon();
    tam_dirty_prefer_barrier();
}

void tam_schedule_enable_incremental(void)
{
    if (tam_barrier != TAM_BARRIER_ABSENT)
        tam_schedule_prefer_barrier();
    __atomic_store_n(&tam_schedule.is_incremental, tam_dirty_available(), __ATOMIC_RELAXED);
}

void tam_schedule_want_collection(bool urgently)
{
    tam_schedule.is_urgent |= urgently;
    tam_schedule.is_wanted = true;
    tam_schedule.next_is_young = false;
    tam_schedule_set_attention(true);
}

void tam_schedule_refresh(void)
{
    tam_pacer_set_budget(&tam_schedule.pacer, limits(), last_full);
    tam_schedule_set_attention(true);
}

bool tam_schedule_promise(size_t bytes)
{
    TAM_HEAP_LOCK_SCOPE();
    if (bytes > tam_min(tam_footprint.limit, tam_space.capacity) ||
        !tam_pages_reserve(tam_saturating_sub(bytes, tam_footprint.used)))
        return false;
    tam_ledger.promised = bytes;
    return true;
}

// Finalizers free most outside memory just after the collection that counted it as live, which must
// not earn it a larger budget.
void tam_schedule_drop_outside(size_t bytes)
{
    tam_schedule.outside = tam_saturating_sub(tam_schedule.outside, bytes);
    if (tam_schedule.outside >= outside_at_last_full) {
        tam_schedule_refund(bytes);
        return;
    }
    last_full.leaf -= outside_at_last_full - tam_schedule.outside;
    outside_at_last_full = tam_schedule.outside;
    tam_schedule.pacer.peak =
        tam_min(tam_schedule.pacer.peak, tam_footprint.resident + tam_schedule.outside);
    tam_schedule_refresh();
}

// Stacks may have been parked by the thousand since the last collection of this sort.
static struct tam_forecast next_forecast(bool young)
{
    struct tam_forecast forecast = forecasts[young];
    forecast.pause_ns = tam_max(forecast.pause_ns, tam_root_scan_backlog_ns(young));
    forecast.roots_ns = tam_max(forecast.roots_ns, tam_dirty_check_ns);
    return forecast;
}

uint64_t tam_schedule_first_limit(void)
{
    uint64_t target_ns = tam_schedule_target_ns();
    if (target_ns == TAM_FOREVER || tam_schedule.is_urgent || GC_find_leak)
        return TAM_FOREVER;
    uint64_t full_ns = tam_stalls_first_limit(next_forecast(false), target_ns, false);
    return tam_schedule.next_is_young
               ? tam_stalls_first_limit(next_forecast(true), target_ns, !full_ns)
               : full_ns;
}

void tam_schedule_note_opening(void)
{
    size_t budget = tam_schedule.pacer.budget;
    opened_at = tam_schedule_spent();
    to_end_at = opened_at + tam_max(lead, budget / 8);
    if (tam_schedule.pacer.is_squeezed)
        to_end_at = tam_max(opened_at, tam_min(to_end_at, budget));
    tam_schedule.is_wanted = false;
    tam_schedule_set_attention(true);
}

struct tam_forecast tam_schedule_forecast(void)
{
    return forecasts[tam_cycle.report.young];
}

struct tam_progress tam_schedule_progress(size_t request)
{
    return (struct tam_progress){
        .allocated = tam_saturating_sub(tam_schedule_spent() + request, opened_at),
        .runway = to_end_at - opened_at,
        .budget = tam_schedule.pacer.budget / (tam_schedule.pacer.is_squeezed ? 32 : 1),
        .expected_work_ns = tam_schedule_forecast().work_ns,
    };
}

void tam_schedule_postpone(void)
{
    size_t spent = tam_schedule_spent();
    tam_schedule.pacer.budget = spent + spent / 4 + TAM_MIB;
    tam_schedule.next_is_young = tam_schedule.is_wanted = tam_schedule.is_urgent = false;
    lead = 0;
}

void tam_schedule_note_marked(const struct tam_report *report)
{
    uint64_t now = tam_now_ns();
    uint64_t stalled_ns =
        report->paused_ns + report->assist_ns + (now - report->last_pause.stopping_ns);
    interval.program_ns =
        interval.ended_ns ? tam_saturating_sub(now - interval.ended_ns, stalled_ns) : 0;
    interval.ended_ns = now;
    interval.faults = tam_dirty_faults() - interval.faults_before;
    interval.faults_before += interval.faults;
    interval.allocated = tam_schedule_spent();
    interval.allocated_while_marking = tam_saturating_sub(interval.allocated, opened_at);
    interval.wasted = tam_ledger.wasted;
    if (interval.vacant_at_start)
        interval.vacant_share_used =
            1 - (double)tam_min(tam_vacant_bytes, interval.vacant_at_start) /
                    (double)interval.vacant_at_start;
    tam_schedule.is_wanted = tam_schedule.is_urgent = false;
    tam_schedule.spent = 0;
    tam_schedule.spent_on_tables = 0;
    tam_scarcity_note_collection();
}

static size_t live_growth(const struct tam_report *report)
{
    return tam_saturating_sub(tam_census_total(report->live), tam_census_total(tam_ledger.live));
}

// What rounds after the first mark is new, and in a heap of steady size as much has died meanwhile.
// Markers count objects, and a few large ones can outweigh all the rest.
static size_t floating_bytes(const struct tam_report *report)
{
    if (!report->concurrent || !report->marked)
        return 0;
    size_t marked = report->young ? live_growth(report) : tam_census_total(report->live);
    double late_share =
        1 - (double)tam_min(report->first_marked, report->marked) / (double)report->marked;
    size_t late = tam_max((size_t)((double)marked * late_share), report->live.new_large);
    return tam_min(late, interval.allocated_while_marking);
}

// Marking takes about as long for each byte as last time, and the heap grows as it did.
static void learn(const struct tam_report *report, double growth)
{
    struct tam_forecast *forecast = &forecasts[report->young];
    const struct tam_pause *pause = &report->last_pause;
    double work_ns = (double)report->work_ns * growth;
    double doubt = tam_stalls_doubt(*forecast, report->late_ns);
    size_t asked = (size_t)((double)report->asked * growth);
    if (!report->concurrent) {
        double pause_ns = (double)(pause->settled_ns - pause->stopped_ns);
        // Rescanning adds about half as much work again.
        *forecast = (struct tam_forecast){
            .pause_ns = (uint64_t)(pause_ns * growth),
            .pause_ns_per_object = tam_stalls_blend(forecast->pause_ns_per_object,
                                                    pause_ns / (double)tam_max(report->marked, 1)),
            .doubt = doubt,
            .work_ns = (uint64_t)(work_ns * 1.5),
            .roots_ns = tam_min(tam_stalls_fade(forecast->roots_ns), report->least_stopped_ns),
            .asked = asked};
        return;
    }
    double allocated = (double)tam_max(interval.allocated_while_marking, 1);
    uint64_t extra_ns = report->work_ns - report->first_work_ns + interval.faults * FAULT_NS;
    uint64_t tracing_ns = tam_saturating_sub(report->first_work_ns, report->first_protecting_ns) /
                          tam_workers_count();
    // A young collection's time goes to written pages more than to objects.
    if (!report->young)
        tracing_ns = tam_stalls_as_one_pause(*forecast, tracing_ns, report->first_marked);
    tracing_ns += report->late_ns;
    // Settling them beforehand takes far longer than a pause would, so that time says nothing.
    uint64_t weak_ns = report->weak_entries * WEAK_ENTRY_NS;
    *forecast = (struct tam_forecast){
        .pause_ns = (uint64_t)((double)tracing_ns * growth) + report->roots_ahead_ns + weak_ns,
        .pause_ns_per_object = report->late_ns ? 0 : forecast->pause_ns_per_object,
        .doubt = doubt,
        .work_ns = (uint64_t)work_ns,
        .final_pause_ns = report->final_marking_ns,
        .roots_ns = report->least_stopped_ns,
        .asked = asked,
        .survival = (double)floating_bytes(report) / allocated,
        .extra_ns_per_byte = (double)extra_ns / allocated,
    };
}

static enum tam_next_sort next_sort(const struct tam_report *report, struct tam_pacer_sample sample)
{
    if (tam_schedule.young_mode == TAM_YOUNG_OFF || GC_find_leak)
        return TAM_NEXT_FULL;
    size_t live = tam_census_total(report->live);
    size_t room = tam_saturating_sub(tam_schedule.pacer.goal,
                                     live + tam_schedule.outside + sample.unusable +
                                         tam_saturating_sub(tam_weak_bytes(), tables_at_last_full));
    enum tam_next_sort sort = tam_generations_choose(
        &generations, (struct tam_generation_sample){
                          .young = report->young,
                          .prepared = report->concurrent || tam_protection_was_prepared() ||
                                      tam_tracking == TAM_TRACKING_BARRIER,
                          .cost_ns = sample.cost_ns,
                          .tracking_ns = tam_dirty_check_ns,
                          .allocated = interval.allocated,
                          .growth = live_growth(report),
                          .scanned = report->live.scanned + tam_large_roots_watched_bytes(),
                          .exposed = report->live.exposed,
                          .old = live + tam_weak_bytes() + tam_large_roots_watched_bytes() +
                                 report->root_bytes[TAM_ROOT_COROUTINE],
                          .room = room,
                      });
    if (tam_schedule.young_mode == TAM_YOUNG_ALWAYS) {
        bool goes_on = generations.young_count < TAM_LONGEST_YOUNG_SERIES &&
                       room >= tam_max(tam_schedule.pacer.earned, TAM_MIB) / 4;
        sort = goes_on ? TAM_NEXT_YOUNG : TAM_NEXT_PREPARED_FULL;
    } else if (report->requested || (!report->young && forecasts[0].survival >= 1.0 / 3)) {
        // A program that asks for one collection tends to ask for the next. And a concurrent
        // collection has shown how much of what is new survives for a while.
        return TAM_NEXT_FULL;
    }
    bool finalizers_wait =
        tam_finalizers_in_line || ((tam_table_count(&tam_finalizables) || tam_disclaim_in_use) &&
                                   generations.young_count >= LONGEST_SERIES_WITH_FINALIZERS);
    return sort == TAM_NEXT_YOUNG && finalizers_wait ? TAM_NEXT_PREPARED_FULL : sort;
}

static struct tam_pacer_sample sample_of(const struct tam_report *report)
{
    return (struct tam_pacer_sample){
        .young = report->young,
        .requested = report->requested,
        .is_growing = live_growth(report) > interval.allocated / 2,
        .scanned = report->live.scanned,
        .leaf = report->live.leaf + tam_schedule.outside,
        .roots = tam_report_root_bytes(report) + report->threads * THREAD_BYTES +
                 report->client_ranges * RANGE_BYTES + tam_weak_bytes() / 4,
        .floating =
            floating_bytes(report) + tam_min(tam_finalizers_retained.queued, interval.allocated),
        .unusable = report->live.stranded + tam_min(interval.wasted, tam_vacant_bytes),
        .vacant = tam_saturating_sub(
            (size_t)((double)tam_vacant_bytes * interval.vacant_share_used), interval.wasted),
        .resident = tam_footprint.resident + tam_schedule.outside,
        .allocated = interval.allocated,
        .cost_ns = tam_max(report->work_ns, report->paused_ns) + report->ahead_ns +
                   interval.faults * FAULT_NS +
                   (report->young ? 0 : report->live.visits * VISIT_NS),
        .program_ns = interval.program_ns,
    };
}

void tam_schedule_plan_next(const struct tam_report *report)
{
    tam_control_group_ask(tam_footprint.resident + tam_schedule.outside);
    struct tam_pacer_sample sample = sample_of(report);
    tam_pacer_update(&tam_schedule.pacer, limits(), sample);
    double growth = 1;
    if (!report->young) {
        if (last_full.scanned && sample.scanned > last_full.scanned)
            growth =
                (double)tam_min(sample.scanned, 2 * last_full.scanned) / (double)last_full.scanned;
        last_full = sample;
        outside_at_last_full = tam_schedule.outside;
        tables_at_last_full = tam_weak_bytes();
    }
    learn(report, growth);
    tam_dirty_check_ns = tam_stalls_fade(tam_dirty_check_ns);
    interval.vacant_at_start = tam_vacant_bytes;
    __atomic_store_n(&wants_helpers, report->work_ns >= HELPER_WORTHY_NS, __ATOMIC_RELAXED);

    enum tam_next_sort sort = next_sort(report, sample);
    tam_schedule.protects_old =
        sort != TAM_NEXT_FULL && !tam_schedule.is_wanted && tam_dirty_available();
    tam_schedule.next_is_young = sort == TAM_NEXT_YOUNG && tam_schedule.protects_old;
    double bytes_per_ns = (double)sample.allocated / (double)tam_max(sample.program_ns, 1);
    lead = tam_schedule_first_limit() || !tam_dirty_available()
               ? 0
               : tam_stalls_lead(forecasts[tam_schedule.next_is_young], tam_schedule.pacer.budget,
                                 bytes_per_ns, tam_workers_count() - 1);
    tam_tidy_begin();
    tam_schedule_set_attention(tam_tidy_is_pending());
}

size_t tam_schedule_wanted_bytes(void)
{
    size_t free_pages = tam_saturating_sub(tam_schedule_room(), tam_vacant_bytes);
    return tam_max(tam_footprint.used + free_pages,
                   tam_saturating_sub(tam_schedule.pacer.goal, tam_schedule.outside));
}

bool tam_schedule_is_over_ceiling(void)
{
    return tam_footprint.resident + tam_schedule.outside > limits().ceiling;
}
