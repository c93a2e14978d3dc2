#include "gc/cycle/idle.h"

#include "gc/alloc/ledger.h"
#include "gc/cycle/pace.h"
#include "gc/cycle/pause.h"
#include "gc/cycle/tidy.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/workers.h"
#include "gc/os/system.h"
#include "gc/weak/weak.h"
#include "roots/threads/detention.h"
#include "roots/threads/lifetime.h"

// A smaller heap has too little to give back to be worth a thread.
#define LEAST_HEAP_BYTES (32 * TAM_MIB)
#define TICK_NS (TAM_NS_PER_S / 2)
// A program's only thread is detained for a slice at a time, and then left alone for a while.
#define SLICE_NS TAM_NS_PER_MS
#define REST_NS TAM_NS_PER_MS

enum {
    IDLE_TICKS = 3,
    IDLE_HEAP_SHARE = 256, // In a tick, an idle program allocates less than this part of its heap.
    IDLE_CPU_SHARE = 8,    // And uses less than this part of a processor, or else it is just busy.
    BUSY_TICKS = 8,        // After which one that has stopped allocating gives back free memory.
    MOST_TRIES = 2000,     // To detain a thread.
};

// Both atomic.
static bool has_janitor;
static bool has_collected;

static size_t allocated_at_rest; // When the thread last left. Atomic.

static size_t ever_allocated(void)
{
    return __atomic_load_n(&tam_ledger.allocated_before, __ATOMIC_RELAXED) +
           __atomic_load_n(&tam_ledger.allocated, __ATOMIC_RELAXED);
}

// The program's callbacks expect one of its own threads. And a program with one thread may count on
// links and marks staying as they are between its calls.
static bool could_collect_unnoticed(void)
{
    TAM_SEIZABLE_SCOPE(&tam_collector_lock);
    bool expects_threads = tam_mark_procs_may_run_in_parallel();
    return !tam_collect_has_callbacks() && !GC_find_leak && !tam_schedule.manual_only &&
           !tam_ledger.promised &&
           (expects_threads || (!tam_weak_in_use() && tam_kind_count == TAM_BUILT_IN_KINDS &&
                                !tam_procedures_in_use()));
}

// For work that the child of a _Fork could not take over.
struct fragile_work {
    int sole_thread; // Of the program's, or 0.
    bool needs_sleep;
    size_t allocated; // When it began.
};

static bool is_still_idle(size_t allocated)
{
    return tam_saturating_sub(ever_allocated(), allocated) < LEAST_HEAP_BYTES;
}

static bool detain(const struct fragile_work *work)
{
    for (int tries = 0; tries < MOST_TRIES && is_still_idle(work->allocated); tries++) {
        tam_sleep(REST_NS);
        if (tam_detention_begin(work->sole_thread, work->needs_sleep))
            return true;
    }
    return false;
}

// Calls `step` until it returns false. Returns false if the program's thread has not allowed that.
static bool do_in_slices(const struct fragile_work *work, bool (*step)(void))
{
    for (bool has_more = true; has_more;) {
        if (work->sole_thread && !detain(work))
            return false;
        __atomic_store_n(&tam_work_is_fragile, true, __ATOMIC_SEQ_CST);
        uint64_t deadline_ns = tam_now_ns() + SLICE_NS;
        do
            has_more = step();
        while (has_more && tam_now_ns() < deadline_ns);
        __atomic_store_n(&tam_work_is_fragile, false, __ATOMIC_SEQ_CST);
        if (work->sole_thread)
            tam_detention_end();
    }
    return true;
}

static bool advance_collection(void)
{
    return tam_pace_unasked(false);
}

static bool start_full_collection(void)
{
    tam_lock(&tam_collector_lock);
    tam_schedule.next_is_young = tam_schedule.protects_old = false;
    tam_unlock(&tam_collector_lock);
    tam_pace_unasked(true);
    return false;
}

static void collect(int sole_thread)
{
    struct fragile_work work = {
        .sole_thread = sole_thread, .needs_sleep = true, .allocated = ever_allocated()};
    GC_word number = __atomic_load_n(&GC_gc_no, __ATOMIC_RELAXED);
    // One that is under way, or young, may keep what the program has dropped since.
    if (do_in_slices(&work, advance_collection) && do_in_slices(&work, start_full_collection))
        do_in_slices(&work, advance_collection);
    if (number != __atomic_load_n(&GC_gc_no, __ATOMIC_RELAXED))
        __atomic_store_n(&has_collected, true, __ATOMIC_RELAXED);
}

static bool sweep_some(void)
{
    tam_lock(&tam_heap_lock);
    tam_sweep_step(TAM_SWEEP_STEP_PAGES);
    bool has_more = tam_sweeping;
    tam_unlock(&tam_heap_lock);
    tam_os_yield();
    return has_more;
}

// In steps, and for no longer than the program stays idle.
static void release(int sole_thread)
{
    struct fragile_work work = {.sole_thread = sole_thread, .allocated = ever_allocated()};
    if (__atomic_load_n(&tam_sweeping, __ATOMIC_RELAXED))
        do_in_slices(&work, sweep_some);
    while (is_still_idle(work.allocated) && tam_tidy_release_some())
        tam_os_yield();
}

static void run_janitor(void *unused)
{
    (void)unused;
    size_t allocated = ever_allocated();
    uint64_t cpu_ns = tam_process_cpu_ns();
    unsigned idle = 0;
    for (unsigned quiet = 0; idle < IDLE_TICKS && quiet < BUSY_TICKS;) {
        tam_sleep(TICK_NS);
        size_t bytes = tam_saturating_sub(ever_allocated(), allocated);
        uint64_t ns = tam_process_cpu_ns() - cpu_ns;
        allocated = ever_allocated();
        cpu_ns += ns;
        quiet = bytes < tam_footprint.resident / IDLE_HEAP_SHARE ? quiet + 1 : 0;
        idle = quiet && ns < TICK_NS / IDLE_CPU_SHARE ? idle + 1 : 0;
    }
    int sole_thread = tam_detention_find_sole_thread();
    if (idle == IDLE_TICKS && could_collect_unnoticed())
        collect(sole_thread);
    release(sole_thread);
    __atomic_store_n(&allocated_at_rest, ever_allocated(), __ATOMIC_RELAXED);
    __atomic_store_n(&has_janitor, false, __ATOMIC_RELEASE);
}

void tam_idle_start_janitor(void)
{
    size_t resident = __atomic_load_n(&tam_footprint.resident, __ATOMIC_RELAXED);
    if (tam_likely(resident < LEAST_HEAP_BYTES || __atomic_load_n(&has_janitor, __ATOMIC_RELAXED)))
        return;
    // So an idle collection costs no more, for each byte allocated, than a few ordinary ones.
    size_t since =
        tam_saturating_sub(ever_allocated(), __atomic_load_n(&allocated_at_rest, __ATOMIC_RELAXED));
    if (since >= resident / 4 && tam_workers_may_start_threads() &&
        !__atomic_exchange_n(&has_janitor, true, __ATOMIC_ACQUIRE))
        tam_thread_start_internal(run_janitor, NULL); // A failure is not retried.
}

bool tam_idle_has_collected(void)
{
    return __atomic_load_n(&has_collected, __ATOMIC_RELAXED) &&
           __atomic_exchange_n(&has_collected, false, __ATOMIC_RELAXED);
}

void tam_idle_forget_in_child(void)
{
    has_janitor = tam_work_is_fragile = false;
    tam_detention_forget_in_child();
}
