// How large the heap may and should be, and what happens when it is full.
#include "gc/alloc/ledger.h"
#include "gc/api/accessors.h"
#include "gc/cycle/pace.h"
#include "gc/os/lock.h"
#include "gc/process/init.h"
#include "gc/process/requirement.h"

#include <gc/gc_mark.h>
#include <gc/tamis_memory.h>

int GC_expand_hp(size_t bytes)
{
    tam_ensure_initialized();
    TAM_LOCK_SCOPE();
    size_t total;
    bool granted = !__builtin_add_overflow(tam_ledger_heap_size(), bytes, &total) &&
                   tam_schedule_promise(total);
    tam_ledger_report_size_locked();
    return granted;
}

// Boehm's interface lets the next three be called with or without the lock.
void GC_set_max_heap_size(GC_word bytes)
{
    __atomic_store_n(&tam_footprint.limit, bytes ? bytes : SIZE_MAX, __ATOMIC_RELAXED);
    // The caller may have the lock. The budget then follows after the next collection.
    if (tam_try_lock(&tam_collector_lock)) {
        tam_schedule_refresh();
        tam_unlock(&tam_collector_lock);
    }
}

TAM_ACCESSORS(GC_word, free_space_divisor, GC_free_space_divisor)
TAM_ACCESSORS(size_t, min_bytes_allocd, tam_schedule.least_budget)
TAM_ACCESSORS(int, dont_expand, GC_dont_expand)
TAM_ACCESSORS(GC_word, max_retries, GC_max_retries)
TAM_ACCESSORS(GC_oom_func, oom_fn, GC_oom_fn)
TAM_LOCKED_ACCESSORS(GC_on_heap_resize_proc, on_heap_resize, GC_on_heap_resize)

void GC_set_pages_executable(int executable)
{
    TAM_LOCK_SCOPE();
    if (!tam_initialized)
        tam_space.executable = executable;
}

TAM_GETTER(int, pages_executable, tam_space.executable)

void tamis_require_collection(void)
{
    tam_ensure_initialized();
    tam_require_collection();
}

void tamis_set_soft_limit(size_t bytes)
{
    tam_ensure_initialized();
    TAM_LOCK_SCOPE();
    tam_schedule.soft_limit = bytes ? bytes : SIZE_MAX;
    tam_schedule_refresh();
}

size_t tamis_soft_limit(void)
{
    tam_ensure_initialized();
    TAM_LOCK_SCOPE();
    return tam_schedule.soft_limit == SIZE_MAX ? 0 : tam_schedule.soft_limit;
}

void tamis_outside_add(size_t bytes)
{
    tam_ensure_initialized();
    // Sums with it must not overflow.
    bytes = tam_min(bytes, SIZE_MAX / 16);
    if (tam_pace_is_due(bytes))
        tam_pace(bytes);
    TAM_LOCK_SCOPE();
    tam_schedule.outside = tam_min(tam_schedule.outside + bytes, SIZE_MAX / 16);
    tam_schedule_spend(bytes);
}

void tamis_outside_remove(size_t bytes)
{
    TAM_LOCK_SCOPE();
    tam_schedule_drop_outside(bytes);
}

size_t tamis_outside_bytes(void)
{
    return __atomic_load_n(&tam_schedule.outside, __ATOMIC_RELAXED);
}
