#include "gc/mark/workers.h"

#include "gc/mark/work.h"
#include "gc/os/limits.h"
#include "roots/threads/lifetime.h"

// Beyond this, memory bandwidth and the shared pool leave little to gain.
enum { MAX_CHOSEN_MARKERS = 8 };

int GC_parallel;

// All atomic.
static size_t wanted_markers;
static size_t running_helpers;
static bool parallel_procedures;

void tam_workers_set_count(size_t markers)
{
    __atomic_store_n(&wanted_markers, tam_min(markers, TAM_MAX_MARKERS), __ATOMIC_RELAXED);
}

size_t tam_workers_count(void)
{
    if (!__atomic_load_n(&wanted_markers, __ATOMIC_RELAXED))
        tam_workers_set_count(tam_min(tam_os_processors(), MAX_CHOSEN_MARKERS));
    return __atomic_load_n(&wanted_markers, __ATOMIC_RELAXED);
}

static void run_helper(void *unused)
{
    (void)unused;
    struct tam_marker marker = {0};
    tam_my_marker = &marker;
    if (tam_marker_init(&marker))
        tam_work_help(&marker);
    tam_my_marker = NULL;
    tam_vector_free(&marker.stack);
    __atomic_fetch_sub(&running_helpers, 1, __ATOMIC_RELAXED);
}

void tam_workers_start(void)
{
    size_t helpers = tam_workers_count() - 1;
    size_t running = __atomic_load_n(&running_helpers, __ATOMIC_RELAXED);
    while (running < helpers) {
        if (!__atomic_compare_exchange_n(&running_helpers, &running, running + 1, false,
                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            continue;
        if (!tam_thread_start_internal(run_helper, NULL)) {
            __atomic_fetch_sub(&running_helpers, 1, __ATOMIC_RELAXED);
            return;
        }
        GC_parallel = (int)++running;
    }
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
