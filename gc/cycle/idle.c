#include "gc/cycle/idle.h"

#include "gc/alloc/ledger.h"
#include "gc/cycle/pace.h"
#include "gc/cycle/pause.h"
#include "gc/cycle/root_scan.h"
#include "gc/cycle/tidy.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/workers.h"
#include "gc/os/system.h"
#include "gc/weak/weak.h"
#include "roots/threads/lifetime.h"

// A smaller heap has too little to give back to be worth a thread.
#define LEAST_HEAP_BYTES (32 * TAM_MIB)
#define TICK_NS (TAM_NS_PER_S / 2)

enum {
    IDLE_TICKS = 3,
    IDLE_HEAP_SHARE = 256, // In a tick, an idle program allocates less than this part of its heap.
    IDLE_CPU_SHARE = 8,    // And uses less than this part of a processor, or else it is just busy.
    BUSY_TICKS = 8,        // After which one that has stopped allocating gives back free memory.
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
    TAM_LOCK_SCOPE();
    bool has_callbacks = tam_collect_hooks.on_start || tam_collect_hooks.on_event ||
                         tam_collect_hooks.should_stop || tam_root_scan_calls_program() ||
                         tam_on_marking_drained || tam_on_heap_mapped || GC_on_heap_resize ||
                         GC_find_leak;
    bool expects_threads = tam_mark_procs_may_run_in_parallel();
    return !has_callbacks && !tam_schedule.manual_only && !tam_ledger.promised &&
           (expects_threads || (!tam_weak_in_use() && tam_kind_count == TAM_BUILT_IN_KINDS &&
                                !tam_procedures_in_use()));
}

static void collect(void)
{
    GC_word number = __atomic_load_n(&GC_gc_no, __ATOMIC_RELAXED);
    // One that is under way, or young, may keep what the program has dropped since.
    while (tam_pace_unasked(false))
        continue;
    tam_lock(&tam_collector_lock);
    tam_schedule.next_is_young = false;
    tam_unlock(&tam_collector_lock);
    for (bool starts = true; tam_pace_unasked(starts);)
        starts = false;
    if (number != __atomic_load_n(&GC_gc_no, __ATOMIC_RELAXED))
        __atomic_store_n(&has_collected, true, __ATOMIC_RELAXED);
}

// In steps, and for no longer than the program stays idle.
static void release(size_t allocated)
{
    for (bool has_more = true; has_more && ever_allocated() - allocated < LEAST_HEAP_BYTES;) {
        tam_lock(&tam_heap_lock);
        tam_sweep_step(TAM_SWEEP_STEP_PAGES);
        has_more = tam_sweeping;
        tam_unlock(&tam_heap_lock);
        has_more = has_more || tam_tidy_release_some();
        tam_os_yield();
    }
}

static void run_janitor(void *unused)
{
    (void)unused;
    size_t allocated = ever_allocated();
    uint64_t cpu_ns = tam_process_cpu_ns();
    unsigned idle = 0;
    for (unsigned quiet = 0; idle < IDLE_TICKS && quiet < BUSY_TICKS;) {
        tam_futex_wait(&(uint32_t){0}, 0, TICK_NS);
        size_t bytes = tam_saturating_sub(ever_allocated(), allocated);
        uint64_t ns = tam_process_cpu_ns() - cpu_ns;
        allocated = ever_allocated();
        cpu_ns += ns;
        quiet = bytes < tam_footprint.resident / IDLE_HEAP_SHARE ? quiet + 1 : 0;
        idle = quiet && ns < TICK_NS / IDLE_CPU_SHARE ? idle + 1 : 0;
    }
    __atomic_store_n(&tam_work_is_fragile, true, __ATOMIC_SEQ_CST);
    if (idle == IDLE_TICKS && could_collect_unnoticed())
        collect();
    release(ever_allocated());
    __atomic_store_n(&tam_work_is_fragile, false, __ATOMIC_SEQ_CST);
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
}
