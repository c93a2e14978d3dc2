#include "gc/policy/schedule.h"

#include "gc/alloc/ledger.h"
#include "gc/mark/dirty.h"
#include "gc/os/limits.h"
#include "gc/os/system.h"
#include "gc/policy/generations.h"
#include "gc/weak/disclaim.h"
#include "gc/weak/weak.h"

// A write to a guarded page, and guarding it again. Measured at 1.4 to 1.6 us.
#define FAULT_NS 1500
// Stopping a thread costs about as much as scanning this much.
#define THREAD_BYTES (4 * TAM_KIB)
// And so does reaching a fiber's stack, through cold page tables.
#define RANGE_BYTES (4 * TAM_KIB)
// Marking that takes less than this gains too little from a helper to be worth a thread.
#define HELPER_WORTHY_NS (TAM_NS_PER_MS / 2)
// A heap this small is not what brings a control group to its limit, and asking reads files.
#define GROUP_WORTHY_BYTES (16 * TAM_MIB)
#define GROUP_POLL_NS (100 * TAM_NS_PER_MS)

GC_word GC_free_space_divisor = 3;
int GC_dont_gc;
int GC_dont_expand;

struct tam_schedule tam_schedule = {.least_budget = 1, .soft_limit = SIZE_MAX};

static struct tam_generations generations;
static struct tam_pacer_sample last_full;
static size_t outside_at_last_full;
static size_t tables_at_last_full;
static size_t written_pages;
static size_t group_ceiling = SIZE_MAX;

static struct tam_pacer_limits limits(void)
{
    return (struct tam_pacer_limits){
        .divisor = GC_free_space_divisor * (GC_dont_expand ? 2 : 1),
        .least_budget = tam_schedule.least_budget,
        .promised = tam_ledger.promised,
        .ceiling = tam_min(tam_schedule.soft_limit, group_ceiling),
    };
}

void tam_schedule_refresh(void)
{
    tam_pacer_set_budget(&tam_schedule.pacer, limits(), last_full);
}

bool tam_schedule_promise(size_t bytes)
{
    if (bytes > tam_min(tam_footprint.limit, tam_space.capacity) ||
        !tam_pages_reserve(tam_saturating_sub(bytes, tam_footprint.used)))
        return false;
    tam_ledger.promised = bytes;
    tam_schedule_refresh();
    tam_ledger_report_size();
    return true;
}

// Half of the group's room is left for side tables and the rest of the program.
static void ask_control_group(void)
{
    static uint64_t asked_ns;
    static size_t asked_at_bytes;
    size_t bytes = tam_footprint.resident;
    uint64_t now = tam_now_ns();
    if (bytes < GROUP_WORTHY_BYTES ||
        (now - asked_ns < GROUP_POLL_NS && bytes < asked_at_bytes + asked_at_bytes / 8))
        return;
    asked_ns = now;
    asked_at_bytes = bytes;
    size_t room = tam_os_memory_room();
    size_t ceiling = room == SIZE_MAX ? SIZE_MAX : bytes + tam_schedule.outside + room / 2;
    if (ceiling != group_ceiling) {
        group_ceiling = ceiling;
        tam_schedule_refresh();
    }
}

// Cells freed by hand need no marking to be found, so this works even if collection is disabled.
static bool reuse_dropped_cells(void)
{
    if (tam_schedule.dropped < tam_schedule.pacer.budget / 2 ||
        tam_schedule.dropped < tam_footprint.used / 16)
        return false;
    tam_sweep(TAM_SWEEP_HAND_FREED, false);
    tam_schedule_refund(tam_schedule.dropped);
    tam_schedule.dropped = 0;
    return true;
}

bool tam_schedule_collection_is_due(size_t request)
{
    if (reuse_dropped_cells())
        return tam_schedule_is_due(request);
    return !GC_dont_gc && !tam_schedule.manual_only;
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
    tam_schedule.pacer.retained =
        tam_min(tam_schedule.pacer.retained, tam_footprint.resident + tam_schedule.outside);
    tam_schedule_refresh();
}

bool tam_schedule_begin_collection(bool may_be_young)
{
    return tam_dirty_read(&written_pages) && may_be_young && tam_schedule.next_is_young;
}

static bool wants_young(const struct tam_report *report, bool requested)
{
    if (tam_schedule.young_mode == TAM_YOUNG_OFF || GC_find_leak)
        return false;
    size_t live = tam_census_total(report->live);
    size_t room = tam_saturating_sub(tam_schedule.pacer.retained, live + tam_schedule.outside);
    bool wanted = tam_generations_want_young(
        &generations, (struct tam_generation_sample){
                          .young = report->young,
                          .cost_ns = tam_now_ns() - report->stopped_ns + written_pages * FAULT_NS,
                          .allocated = tam_ledger.allocated,
                          .growth = tam_saturating_sub(live, tam_census_total(tam_ledger.live)),
                          .scanned = report->live.scanned,
                          .exposed = report->live.exposed,
                          .room = room,
                      });
    if (tam_schedule.young_mode == TAM_YOUNG_ALWAYS)
        return generations.young_count < TAM_LONGEST_YOUNG_SERIES &&
               room >= tam_schedule.pacer.budget;
    // A program that asks for one collection tends to ask for the next too.
    return wanted && !requested;
}

void tam_schedule_plan_next(const struct tam_report *report, bool requested)
{
    struct tam_pacer_sample sample = {
        .young = report->young,
        .requested = requested,
        .scanned = report->live.scanned - tam_disclaim_pending.scanned,
        .leaf = report->live.leaf - tam_disclaim_pending.leaf + tam_schedule.outside,
        .roots = tam_report_root_bytes(report) + report->threads * THREAD_BYTES +
                 report->client_ranges * RANGE_BYTES + tam_weak_bytes() / 4,
        .resident = tam_footprint.resident + tam_schedule.outside,
    };
    tam_pacer_update(&tam_schedule.pacer, limits(), sample);
    if (!report->young) {
        last_full = sample;
        outside_at_last_full = tam_schedule.outside;
        tables_at_last_full = tam_weak_bytes();
    }
    tam_schedule.dropped = 0;
    tam_schedule.registered = tam_saturating_sub(tam_weak_bytes(), tables_at_last_full);
    __atomic_store_n(&tam_schedule.wants_helpers,
                     report->marked_ns - report->stopped_ns >= HELPER_WORTHY_NS, __ATOMIC_RELAXED);

    tam_schedule.next_is_young = wants_young(report, requested) && tam_dirty_available();
    if (tam_schedule.next_is_young)
        tam_dirty_guard();
    else if (generations.full_to_skip)
        tam_dirty_unguard_all();
}

void tam_schedule_postpone(void)
{
    tam_schedule.pacer.budget = tam_schedule.pacer.spent + tam_schedule.pacer.spent / 4 + TAM_MIB;
    tam_schedule.next_is_young = false;
}

// Many collections can pass before a program wants its largest objects again, and a page costs
// several times as much to fault in as to fill.
static bool has_waited_long_enough_to_release(void)
{
    enum { TURNOVERS = 32 };
    static uint64_t last_ns;
    static size_t last_allocated;
    uint64_t now = tam_now_ns();
    if (now - last_ns < TAM_NS_PER_S &&
        tam_ledger.allocated_before - last_allocated < TURNOVERS * tam_footprint.resident)
        return false;
    last_ns = now;
    last_allocated = tam_ledger.allocated_before;
    return true;
}

void tam_schedule_release_memory(enum tam_release release)
{
    ask_control_group();
    struct tam_pacer *pacer = &tam_schedule.pacer;
    if (release == TAM_RELEASE_ALL) {
        tam_ledger.promised = 0;
        pacer->retained = pacer->target;
        tam_pages_release_down_to(0);
        return;
    }
    // The margin keeps small swings from costing system calls and faults.
    size_t wanted = tam_max(pacer->retained, tam_footprint.used + pacer->budget);
    if (tam_footprint.resident <= wanted + wanted / 4)
        return;
    if (release == TAM_RELEASE_SPARE ||
        tam_footprint.resident + tam_schedule.outside > limits().ceiling)
        tam_pages_release_down_to(wanted);
    else if (has_waited_long_enough_to_release())
        tam_pages_release_unreached(wanted);
}
