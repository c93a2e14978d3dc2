#include "gc/mark/workers.h"

#include "gc/mark/work.h"
#include "gc/os/limits.h"
#include "gc/os/lock.h"
#include "roots/threads/lifetime.h"

#include <gc/gc.h>

// Beyond this, memory bandwidth leaves little to gain.
enum { MAX_CHOSEN_MARKERS = 8 };

// All atomic.
static size_t wanted_markers;
static uint64_t running_helpers; // A bit for each one's number.
static bool parallel_procedures;
static bool forbids_threads;

void tam_workers_set_count(size_t markers)
{
    __atomic_store_n(&wanted_markers, tam_min(markers, TAM_MAX_MARKERS), __ATOMIC_RELAXED);
    __atomic_store_n(&forbids_threads, markers == 1, __ATOMIC_RELAXED);
}

size_t tam_workers_count(void)
{
    if (!__atomic_load_n(&wanted_markers, __ATOMIC_RELAXED))
        __atomic_store_n(&wanted_markers, tam_min(tam_os_processors(), MAX_CHOSEN_MARKERS),
                         __ATOMIC_RELAXED);
    return __atomic_load_n(&wanted_markers, __ATOMIC_RELAXED);
}

static void run_helper(void *number)
{
    tam_work_help((size_t)number);
    __atomic_fetch_and(&running_helpers, ~(UINT64_C(1) << (size_t)number), __ATOMIC_RELEASE);
}

// Helpers leave and are started again one by one. The count must not fall meanwhile, as the sums of
// their work go up to it, and a collection measures itself by differences of those.
static void raise_helper_count(int count)
{
    int known = __atomic_load_n(&GC_parallel, __ATOMIC_RELAXED);
    while (known < count && !__atomic_compare_exchange_n(&GC_parallel, &known, count, true,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

void tam_workers_start(void)
{
    if (!tam_workers_may_start_threads())
        return;
    for (size_t number = 1; number < tam_workers_count(); number++) {
        uint64_t bit = UINT64_C(1) << number;
        if (__atomic_load_n(&running_helpers, __ATOMIC_RELAXED) & bit ||
            __atomic_fetch_or(&running_helpers, bit, __ATOMIC_ACQUIRE) & bit)
            continue;
        if (!tam_thread_start_internal(run_helper, (void *)number)) {
            __atomic_fetch_and(&running_helpers, ~bit, __ATOMIC_RELAXED);
            return;
        }
        raise_helper_count((int)number);
    }
}

bool tam_workers_may_start_threads(void)
{
    return !__atomic_load_n(&forbids_threads, __ATOMIC_RELAXED) && !tam_is_unprepared_child();
}

void tam_mark_allow_parallel_procs(void)
{
    __atomic_store_n(&parallel_procedures, true, __ATOMIC_RELAXED);
}

bool tam_mark_procs_may_run_in_parallel(void)
{
    return __atomic_load_n(&parallel_procedures, __ATOMIC_RELAXED);
}

void tam_workers_forget_in_child(void)
{
    running_helpers = 0;
    GC_parallel = 0;
    tam_work_forget_helpers();
}
