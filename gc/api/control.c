// Starting the collector, asking for collections, its lock, and fork.
#include "gc/alloc/cache.h"
#include "gc/api/accessors.h"
#include "gc/cycle/finalize.h"
#include "gc/cycle/pace.h"
#include "gc/cycle/pause.h"
#include "gc/cycle/schedule.h"
#include "gc/mark/workers.h"
#include "gc/os/lock.h"
#include "gc/process/fork.h"
#include "gc/process/init.h"

static int unmaps_on_request;

unsigned GC_get_version(void)
{
    return GC_VERSION_MAJOR << 16 | GC_VERSION_MINOR << 8 | GC_VERSION_MICRO;
}

void GC_init(void)
{
    tam_ensure_initialized();
}

int GC_is_init_called(void)
{
    return __atomic_load_n(&tam_initialized, __ATOMIC_ACQUIRE);
}

// Objects stay valid, as exit handlers and other threads may still use them.
void GC_deinit(void)
{
    TAM_HEAP_LOCK_SCOPE();
    tam_pages_release_above(0, 0);
}

static bool collect(bool shrinks, GC_stop_func should_stop)
{
    tam_ensure_initialized();
    bool finished = tam_collect(shrinks, should_stop);
    tam_finalize_or_notify();
    return finished;
}

int GC_try_to_collect(GC_stop_func should_stop)
{
    return collect(unmaps_on_request, should_stop);
}

void GC_gcollect(void)
{
    collect(unmaps_on_request, __atomic_load_n(&tam_collect_hooks.should_stop, __ATOMIC_RELAXED));
}

void GC_gcollect_and_unmap(void)
{
    collect(true, NULL);
}

static int never_stop(void)
{
    return 0;
}

void GC_set_stop_func(GC_stop_func should_stop)
{
    __atomic_store_n(&tam_collect_hooks.should_stop, should_stop, __ATOMIC_RELAXED);
}

GC_stop_func GC_get_stop_func(void)
{
    GC_stop_func should_stop = __atomic_load_n(&tam_collect_hooks.should_stop, __ATOMIC_RELAXED);
    return should_stop ? should_stop : never_stop;
}

// A pause looks at the count once it has stopped this thread, so no lock is needed.
void GC_disable(void)
{
    __atomic_fetch_add(&GC_dont_gc, 1, __ATOMIC_SEQ_CST);
}

void GC_enable(void)
{
    int count = __atomic_load_n(&GC_dont_gc, __ATOMIC_RELAXED);
    while (count > 0 && !__atomic_compare_exchange_n(&GC_dont_gc, &count, count - 1, true,
                                                     __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
    // Otherwise a program might only ever come for more space while collection is disabled.
    if (tam_unlikely(tam_load_relaxed(tam_pace_is_held_up)) && count == 1)
        tam_cache_interrupt();
}

int GC_is_disabled(void)
{
    return __atomic_load_n(&GC_dont_gc, __ATOMIC_RELAXED) != 0;
}

void GC_set_disable_automatic_collection(int disabled)
{
    TAM_LOCK_SCOPE();
    tam_schedule.manual_only = disabled;
}

TAM_GETTER(int, disable_automatic_collection, tam_schedule.manual_only)
TAM_ACCESSORS(int, force_unmap_on_gcollect, unmaps_on_request)
TAM_LOCKED_ACCESSORS(GC_start_callback_proc, start_callback, tam_collect_hooks.on_start)
TAM_LOCKED_ACCESSORS(GC_on_collection_event_proc, on_collection_event, tam_collect_hooks.on_event)

void *GC_call_with_reader_lock(GC_fn_type function, void *data, int writes)
{
    (void)writes;
    return GC_call_with_alloc_lock(function, data);
}

void GC_alloc_lock(void)
{
    tam_lock(&tam_collector_lock);
}

void GC_alloc_unlock(void)
{
    tam_unlock(&tam_collector_lock);
}

void *GC_call_with_alloc_lock(GC_fn_type function, void *data)
{
    TAM_LOCK_SCOPE();
    return function(data);
}

void GC_set_markers_count(unsigned markers)
{
    if (!GC_is_init_called())
        tam_workers_set_count(markers);
}

void GC_start_mark_threads(void)
{
    tam_ensure_initialized();
    tam_mark_allow_parallel_procs();
    tam_workers_start();
}

// Threads need no permission, and helpers start by themselves when they would gain.
void GC_allow_register_threads(void)
{
    tam_mark_allow_parallel_procs();
}

TAM_GETTER(int, parallel, GC_parallel)

void GC_atfork_prepare(void)
{
    tam_ensure_initialized();
    tam_fork_prepare();
}

void GC_atfork_parent(void)
{
    tam_fork_parent();
}

void GC_atfork_child(void)
{
    tam_fork_child();
}
