#include "gc/cycle/protection.h"

#include "gc/cycle/cycle.h"
#include "gc/cycle/root_scan.h"
#include "gc/cycle/schedule.h"
#include "gc/mark/dirty.h"
#include "gc/mark/work.h"
#include "gc/mark/workers.h"
#include "gc/os/system.h"

#define STEP_NS (TAM_NS_PER_MS / 4)

// The least pace at which protection is lifted. A helper that is running is faster.
enum { STEPS_PER_LIFT = 8 };

static struct {
    bool is_pending;
    size_t steps;
    // A helper lifts too, so these are atomic.
    bool spares_old;
    size_t next_piece;
} lifting;

static struct {
    bool has_begun;
    bool is_done;
    size_t next_piece;
} preparing;

void tam_protection_begin(void)
{
    preparing = (__typeof__(preparing)){0};
    lifting.is_pending = tam_tracking == TAM_TRACKING_KERNEL;
    lifting.steps = 0;
    __atomic_store_n(&lifting.spares_old, tam_schedule.protects_old, __ATOMIC_RELAXED);
    __atomic_store_n(&lifting.next_piece, 0, __ATOMIC_RELAXED);
    tam_dirty_set_manner(!tam_schedule.protects_old, tam_cycle.report.threads <= 1);
}

static bool lift_a_piece(void)
{
    return tam_dirty_unprotect(__atomic_fetch_add(&lifting.next_piece, 1, __ATOMIC_RELAXED),
                               __atomic_load_n(&lifting.spares_old, __ATOMIC_RELAXED));
}

// A collection may begin just after the check. That costs it the piece's protection, which is safe.
static void lift_as_errand(void)
{
    if (__atomic_load_n(&tam_cycle.phase, __ATOMIC_RELAXED) == TAM_IDLE && lift_a_piece())
        tam_work_send_on_errand(lift_as_errand);
}

bool tam_protection_is_being_lifted(void)
{
    return lifting.is_pending;
}

// Leaves the work to a helper for as long as one gets on with it.
void tam_protection_lift_step(void)
{
    size_t reached = __atomic_load_n(&lifting.next_piece, __ATOMIC_RELAXED);
    lifting.is_pending = tam_dirty_has_protection_from(reached);
    if (!lifting.is_pending)
        return;
    tam_work_send_on_errand(lift_as_errand);
    if (tam_workers_count() == 1 || lifting.steps++ >= STEPS_PER_LIFT * reached)
        lifting.is_pending = lift_a_piece();
}

bool tam_protection_prepare_step(void)
{
    if (!tam_schedule.protects_old || tam_schedule.is_wanted || preparing.is_done)
        return true;
    if (!preparing.has_begun)
        tam_root_scan_begin_protecting(true);
    preparing.has_begun = true;
    uint64_t deadline_ns = tam_now_ns() + STEP_NS;
    for (size_t pieces = tam_dirty_prepare_protection(); preparing.next_piece < pieces;) {
        // A young pause asks the kernel about every page anyway.
        tam_dirty_protect_old(preparing.next_piece++, tam_schedule.next_is_young);
        if (tam_now_ns() >= deadline_ns)
            return false;
    }
    return preparing.is_done = tam_root_scan_protect(deadline_ns);
}

bool tam_protection_was_prepared(void)
{
    return preparing.is_done;
}
