#include "gc/cycle/tidy.h"

#include "gc/alloc/free.h"
#include "gc/alloc/ledger.h"
#include "gc/cycle/cycle.h"
#include "gc/cycle/protection.h"
#include "gc/cycle/schedule.h"
#include "gc/mark/trail.h"
#include "gc/os/system.h"

// The kernel takes up to half a millisecond to free this much.
#define RELEASE_STEP_BYTES (4 * TAM_MIB)
// Many collections can pass before a program wants its largest objects again, and a page costs
// several times as much to fault in as to fill.
#define UNUSED_NS (2 * TAM_NS_PER_S)
enum { UNUSED_TURNOVERS = 32 };
// Sweeping for less, before a collection is due, costs more time than the memory is worth.
#define LEAST_DROPPED_BYTES (4 * TAM_MIB)

static struct {
    bool is_pending;
    size_t floor; // A page.
    size_t down_to;
} release;

// Whether the pages past tam_footprint.reach have lain unused for long.
static bool has_waited_long_enough(void)
{
    static uint64_t last_ns;
    static size_t last_allocated;
    uint64_t now = tam_now_ns();
    if (now - last_ns < UNUSED_NS &&
        tam_ledger.allocated_before - last_allocated < UNUSED_TURNOVERS * tam_footprint.resident)
        return false;
    last_ns = now;
    last_allocated = tam_ledger.allocated_before;
    return true;
}

void tam_tidy_begin(void)
{
    tam_protection_begin();
    release.down_to = tam_schedule_wanted_bytes();
    release.floor = 0;
    // The margin keeps small swings from costing system calls and faults.
    release.is_pending = tam_footprint.resident > release.down_to + release.down_to / 4;
    if (!release.is_pending || tam_schedule_is_over_ceiling())
        return;
    release.is_pending = has_waited_long_enough();
    if (release.is_pending) {
        release.floor = tam_footprint.reach;
        tam_footprint.reach = 0;
    }
}

static bool release_step(size_t floor, size_t down_to)
{
    TAM_SEIZABLE_SCOPE(&tam_heap_lock); // At worst, some free pages still count as resident.
    size_t before = tam_footprint.resident;
    tam_pages_release_above(floor,
                            tam_max(down_to, tam_saturating_sub(before, RELEASE_STEP_BYTES)));
    return tam_footprint.resident < before;
}

static void drop_step(void)
{
    TAM_HEAP_LOCK_SCOPE();
    tam_bins_drop_cells(TAM_BINS_STEP_CELLS);
}

void tam_tidy_step(void)
{
    tam_assert(tam_cycle.phase == TAM_IDLE);
    if (tam_protection_is_being_lifted())
        tam_protection_lift_step();
    else if (tam_bins_have_cells_to_drop())
        drop_step();
    else if (release.is_pending)
        release.is_pending = release_step(release.floor, release.down_to);
}

bool tam_tidy_is_pending(void)
{
    return tam_protection_is_being_lifted() || tam_bins_have_cells_to_drop() || release.is_pending;
}

void tam_tidy_release_now(bool all)
{
    TAM_HEAP_LOCK_SCOPE();
    size_t wanted = all ? 0 : tam_schedule_wanted_bytes();
    release.is_pending = false;
    if (all) {
        tam_ledger.promised = 0;
        tam_trail_forget();
    }
    if (tam_footprint.resident > wanted + wanted / 4)
        tam_pages_release_above(0, wanted);
}

bool tam_tidy_release_some(void)
{
    if (!tam_cycle_is_marking())
        tam_trail_forget();
    return release_step(0, 0);
}

static void begin_sweeping_dropped_cells(bool thrifty)
{
    tam_assert(tam_cycle.phase == TAM_IDLE);
    tam_free_deferred(); // An abandoned collection may have left some.
    tam_sweep_begin(TAM_SWEEP_HAND_FREED, thrifty);
    tam_schedule_count_reusable(tam_ledger.dropped);
    tam_ledger.dropped = 0;
}

// A program that has freed most of its heap should not grow it by a whole budget first.
static bool has_many_dropped_cells(bool is_due)
{
    size_t dropped = tam_load_relaxed(tam_ledger.dropped);
    size_t used = tam_load_relaxed(tam_footprint.used);
    if (dropped >= tam_max(used / 2, LEAST_DROPPED_BYTES))
        return true;
    return is_due && dropped >= tam_max(tam_schedule.pacer.budget / 2, used / 16);
}

void tam_tidy_note_dropped_cells(void)
{
    if (has_many_dropped_cells(false))
        tam_schedule_set_attention(true);
}

bool tam_tidy_reuse_dropped_cells(bool is_due)
{
    // The last collection has to be closed first, even if another thread has just ended its sweep.
    if (tam_cycle.phase != TAM_IDLE || !has_many_dropped_cells(is_due))
        return false;
    TAM_HEAP_LOCK_SCOPE();
    if (tam_sweeping)
        return false;
    begin_sweeping_dropped_cells(false);
    return true;
}

void tam_tidy_for_room(void (*take_room)(void *), void *argument)
{
    tam_cycle_abandon();
    tam_cycle_sweep(SIZE_MAX);
    TAM_HEAP_LOCK_SCOPE();
    tam_cache_flush_mine();
    tam_bins_drop_cells(SIZE_MAX);
    begin_sweeping_dropped_cells(true);
    take_room(argument);
}
