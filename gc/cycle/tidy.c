#include "gc/cycle/tidy.h"

#include "gc/alloc/ledger.h"
#include "gc/cycle/cycle.h"
#include "gc/cycle/root_scan.h"
#include "gc/cycle/schedule.h"
#include "gc/mark/dirty.h"
#include "gc/mark/work.h"
#include "gc/mark/workers.h"
#include "gc/os/system.h"

// The kernel takes up to half a millisecond to free this much.
#define RELEASE_STEP_BYTES (4 * TAM_MIB)
#define PROTECT_STEP_NS (TAM_NS_PER_MS / 4)
// Many collections can pass before a program wants its largest objects again, and a page costs
// several times as much to fault in as to fill.
#define UNUSED_NS (2 * TAM_NS_PER_S)
enum { UNUSED_TURNOVERS = 32, NONE = -1 };
// The least pace at which protection is lifted. A helper that is running is faster.
enum { STEPS_PER_LIFT = 8 };

static ptrdiff_t next_piece = NONE; // To protect. While lifting, it counts the steps.
// A helper lifts the protection too. Atomic, and past every piece while none is to be lifted.
static size_t next_to_lift;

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

static bool lift_a_piece(void)
{
    return tam_dirty_unprotect(__atomic_fetch_add(&next_to_lift, 1, __ATOMIC_RELAXED));
}

// A collection may begin just after the check. That costs it the piece's protection, which is safe.
static void lift_as_errand(void)
{
    if (__atomic_load_n(&tam_cycle.phase, __ATOMIC_RELAXED) == TAM_IDLE && lift_a_piece())
        tam_work_send_on_errand(lift_as_errand);
}

// Leaves the work to a helper for as long as one gets on with it.
static bool lift_unless_helped(void)
{
    size_t reached = __atomic_load_n(&next_to_lift, __ATOMIC_RELAXED);
    if (!tam_dirty_has_protection_from(reached))
        return false;
    tam_work_send_on_errand(lift_as_errand);
    bool is_overdue =
        tam_workers_count() == 1 || (size_t)next_piece > STEPS_PER_LIFT * (reached + 1);
    return !is_overdue || lift_a_piece();
}

void tam_tidy_begin(void)
{
    __atomic_store_n(&next_to_lift, tam_schedule.next_is_young ? UINT32_MAX : 0, __ATOMIC_RELAXED);
    next_piece = tam_tracking == TAM_TRACKING_KERNEL ? 0 : NONE;
    if (tam_schedule.next_is_young)
        tam_root_scan_begin_protecting(true);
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
    TAM_HEAP_LOCK_SCOPE();
    size_t before = tam_footprint.resident;
    tam_pages_release_above(floor,
                            tam_max(down_to, tam_saturating_sub(before, RELEASE_STEP_BYTES)));
    return tam_footprint.resident < before;
}

void tam_tidy_step(void)
{
    tam_assert(tam_cycle.phase == TAM_IDLE);
    if (next_piece != NONE) {
        if (!tam_root_scan_protect(tam_now_ns() + PROTECT_STEP_NS))
            return;
        bool has_more = tam_schedule.next_is_young
                            ? tam_dirty_protect_full_pages((size_t)next_piece)
                            : lift_unless_helped();
        next_piece = has_more ? next_piece + 1 : NONE;
    } else if (release.is_pending) {
        release.is_pending = release_step(release.floor, release.down_to);
    }
}

bool tam_tidy_is_pending(void)
{
    return next_piece != NONE || release.is_pending;
}

void tam_tidy_release_now(bool all)
{
    TAM_HEAP_LOCK_SCOPE();
    size_t wanted = all ? 0 : tam_schedule_wanted_bytes();
    release.is_pending = false;
    if (all)
        tam_ledger.promised = 0;
    if (tam_footprint.resident > wanted + wanted / 4)
        tam_pages_release_above(0, wanted);
}

bool tam_tidy_release_some(void)
{
    return release_step(0, 0);
}

bool tam_tidy_reuse_dropped_cells(void)
{
    TAM_HEAP_LOCK_SCOPE();
    if (tam_sweeping || tam_ledger.dropped < tam_schedule.pacer.budget / 2 ||
        tam_ledger.dropped < tam_footprint.used / 16)
        return false;
    tam_sweep_begin(TAM_SWEEP_HAND_FREED, false);
    tam_schedule_refund(tam_ledger.dropped);
    tam_ledger.dropped = 0;
    return true;
}
