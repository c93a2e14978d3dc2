#include "gc/mark/work.h"

#include "gc/os/lock.h"
#include "gc/os/system.h"

#include <limits.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    SLICE_WORDS = 4096, // Of a span, taken at once. Bounds the growth of a stack.
    MAX_HANDFUL = 1024, // Objects that change hands at once.
    // Waking a thread takes tens of microseconds, so a drain shorter than this many polls is over
    // before it could help.
    POLLS_BEFORE_WAKING = 8,
};

#define HELPER_SPIN_NS (TAM_NS_PER_MS / 10)
#define HELPER_IDLE_NS (2 * TAM_NS_PER_S)

// The lock guards all but the fields that say otherwise.
static struct {
    struct tam_lock lock;
    TAM_VECTOR(struct tam_span) spans;
    TAM_VECTOR(tam_grey) objects;
    TAM_VECTOR(tam_grey) leftovers;
    bool open; // The leader is draining.
    bool lost;
} shared __attribute__((aligned(64)));

// Written under the lock, and polled without it.
static struct {
    bool has_work; // And is open.
    bool abandoned;
    unsigned busy_helpers;
    unsigned hungry;   // Markers that wait for work, awake or not. Atomic.
    unsigned sleepers; // Atomic.
    uint32_t wake_ups; // A futex.
} hints __attribute__((aligned(64)));

// The leader's own.
static int (*stop_request)(void);
static size_t leader_polls;

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_SEQ_CST)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define ADD(field, amount) __atomic_fetch_add(&(field), amount, __ATOMIC_SEQ_CST)

static void unlock_and_publish(void)
{
    bool has_work = shared.open && (shared.spans.count || shared.objects.count);
    if (has_work != hints.has_work)
        STORE(hints.has_work, has_work);
    tam_unlock(&shared.lock);
}

// A missed wake-up costs only help: the leader can always finish alone.
static void wake_helpers(void)
{
    if (!LOAD(hints.sleepers))
        return;
    ADD(hints.wake_ups, 1);
    tam_futex_wake(&hints.wake_ups, INT_MAX);
}

bool tam_work_offer_span(struct tam_span span)
{
    tam_lock(&shared.lock);
    bool offered = tam_vector_push(&shared.spans, span);
    unlock_and_publish();
    return offered;
}

void tam_work_leave_to_leader(const void *object, unsigned shape)
{
    tam_lock(&shared.lock);
    if (!tam_vector_push(&shared.leftovers, tam_grey_at((uintptr_t)object - tam_space.base, shape)))
        shared.lost = true;
    tam_unlock(&shared.lock);
}

tam_grey tam_work_take_leftover(void)
{
    return shared.leftovers.count ? shared.leftovers.items[--shared.leftovers.count] : 0;
}

void tam_work_note_loss(void)
{
    tam_lock(&shared.lock);
    shared.lost = true;
    tam_unlock(&shared.lock);
}

bool tam_work_take_loss(void)
{
    bool lost = shared.lost;
    shared.lost = false;
    return lost;
}

// The oldest entries go, as they tend to lead to the most work. The newest fill their place.
static void give_objects(struct tam_marker *marker)
{
    size_t count = tam_min(marker->stack.count / 2, MAX_HANDFUL);
    tam_lock(&shared.lock);
    if (tam_vector_reserve(&shared.objects, shared.objects.count + count)) {
        tam_grey *stack = marker->stack.items;
        memcpy(shared.objects.items + shared.objects.count, stack, count * sizeof *stack);
        shared.objects.count += count;
        marker->stack.count -= count;
        memcpy(stack, stack + marker->stack.count, count * sizeof *stack);
    }
    unlock_and_publish();
}

void tam_work_poll(struct tam_marker *marker)
{
    if (marker->is_leader && stop_request && !hints.abandoned && stop_request())
        tam_work_abandon();
    if (LOAD(hints.abandoned)) {
        marker->stack.count = 0;
        return;
    }
    if ((marker->is_leader && ++leader_polls < POLLS_BEFORE_WAKING) || !LOAD(hints.hungry))
        return;
    if (!LOAD(hints.has_work) && marker->stack.count >= 4)
        give_objects(marker);
    if (LOAD(hints.has_work))
        wake_helpers();
}

// With the lock held and the marker's stack empty. Leaves any span to read in `slice`.
static bool take_work(struct tam_marker *marker, struct tam_span *slice)
{
    *slice = (struct tam_span){0};
    if (hints.abandoned)
        shared.objects.count = shared.spans.count = 0;
    if (!shared.open)
        return false;
    if (shared.objects.count) {
        size_t takers = tam_max(LOAD(hints.hungry), 1);
        size_t count = tam_min((shared.objects.count + takers - 1) / takers, MAX_HANDFUL);
        shared.objects.count -= count;
        memcpy(marker->stack.items, shared.objects.items + shared.objects.count,
               count * sizeof(tam_grey));
        marker->stack.count = count;
        return true;
    }
    if (!shared.spans.count)
        return false;
    struct tam_span *span = &shared.spans.items[shared.spans.count - 1];
    *slice = *span;
    if (span->end - span->begin > SLICE_WORDS)
        span->begin = slice->end = span->begin + SLICE_WORDS;
    else
        shared.spans.count--;
    return true;
}

// Works until nothing is shared, and returns with the lock held.
static void work_while_possible(struct tam_marker *marker)
{
    for (struct tam_span slice; take_work(marker, &slice); tam_lock(&shared.lock)) {
        unlock_and_publish();
        tam_mark_span_now(marker, slice);
        if (slice.end - slice.begin == SLICE_WORDS)
            tam_work_poll(marker);
        tam_marker_trace(marker);
    }
}

// The thread waited for may have lost its processor to this one.
static void wait_a_moment(unsigned *spins)
{
    if (++*spins % 64)
        tam_cpu_relax();
    else
        tam_syscall(SYS_sched_yield);
}

void tam_work_drain(struct tam_marker *leader)
{
    if (!leader->stack.count && !shared.spans.count)
        return;
    leader_polls = 0;
    tam_lock(&shared.lock);
    shared.open = true;
    unlock_and_publish();
    tam_marker_trace(leader);
    for (tam_lock(&shared.lock);; tam_lock(&shared.lock)) {
        work_while_possible(leader);
        if (!hints.busy_helpers)
            break;
        unlock_and_publish();
        ADD(hints.hungry, 1);
        for (unsigned spins = 0; !LOAD(hints.has_work) && LOAD(hints.busy_helpers);)
            wait_a_moment(&spins);
        ADD(hints.hungry, -1);
    }
    shared.open = false;
    unlock_and_publish();
}

// Returns false if no work came for a long time.
static bool await_work(void)
{
    uint64_t spin_end = tam_now_ns() + HELPER_SPIN_NS;
    for (unsigned spins = 0; !LOAD(hints.has_work);) {
        wait_a_moment(&spins);
        if (spins % 64 || tam_now_ns() < spin_end)
            continue;
        uint32_t wake_ups = LOAD(hints.wake_ups);
        ADD(hints.sleepers, 1);
        bool woken =
            LOAD(hints.has_work) || tam_futex_wait(&hints.wake_ups, wake_ups, HELPER_IDLE_NS);
        ADD(hints.sleepers, -1);
        return woken;
    }
    return true;
}

void tam_work_help(struct tam_marker *helper)
{
    ADD(hints.hungry, 1);
    while (await_work()) {
        tam_lock(&shared.lock);
        ADD(hints.hungry, -1);
        ADD(hints.busy_helpers, 1);
        work_while_possible(helper);
        ADD(hints.busy_helpers, -1);
        ADD(hints.hungry, 1);
        unlock_and_publish();
        tam_vector_trim(&helper->stack);
    }
    ADD(hints.hungry, -1);
}

void tam_work_begin(int (*should_stop)(void))
{
    stop_request = should_stop;
    STORE(hints.abandoned, false);
}

void tam_work_abandon(void)
{
    STORE(hints.abandoned, true);
}

bool tam_work_abandoned(void)
{
    return LOAD(hints.abandoned);
}

void tam_work_end(void)
{
    tam_lock(&shared.lock);
    shared.spans.count = shared.objects.count = shared.leftovers.count = 0;
    shared.lost = false;
    tam_vector_trim(&shared.spans);
    tam_vector_trim(&shared.leftovers);
    tam_unlock(&shared.lock);
}

void tam_work_forget_helpers(void)
{
    shared.lock = (struct tam_lock){0};
    memset(&hints, 0, sizeof hints);
}
