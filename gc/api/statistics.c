// Boehm's counters. The single getters take no lock, as callbacks use them.
#include "gc/alloc/cache.h"
#include "gc/alloc/ledger.h"
#include "gc/api/accessors.h"
#include "gc/cycle/pace.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"

#include <string.h>

// Until the measurement starts, nothing has been counted.
static struct tam_pause_times times_at_start = {UINT64_MAX, UINT64_MAX, UINT64_MAX};

TAM_GETTER(GC_word, gc_no, GC_gc_no)

// Threads post their small objects now and then. A thread's own are always included.
static size_t my_unposted_uncollectable_bytes(void)
{
    return tam_my_cache ? tam_my_cache->uncollectable_bytes : 0;
}

GC_word GC_get_non_gc_bytes(void)
{
    // Another thread may have posted a free before its allocation was.
    GC_signed_word bytes = (GC_signed_word)(GC_non_gc_bytes + my_unposted_uncollectable_bytes());
    return bytes > 0 ? (GC_word)bytes : 0;
}

void GC_set_non_gc_bytes(GC_word bytes)
{
    GC_non_gc_bytes = bytes - my_unposted_uncollectable_bytes();
}

size_t GC_get_heap_size(void)
{
    return tam_ledger_heap_size();
}

size_t GC_get_free_bytes(void)
{
    return tam_ledger_free_bytes();
}

size_t GC_get_unmapped_bytes(void)
{
    return tam_saturating_sub(tam_footprint.extent, tam_ledger_heap_size());
}

size_t GC_get_obtained_from_os_bytes(void)
{
    return tam_os_mapped_bytes();
}

size_t GC_get_bytes_since_gc(void)
{
    return tam_ledger.allocated + (tam_my_cache ? tam_my_cache->reused_bytes : 0);
}

size_t GC_get_expl_freed_bytes_since_gc(void)
{
    return tam_ledger.freed_by_hand + (tam_my_cache ? tam_my_cache->freed_bytes : 0);
}

size_t GC_get_total_bytes(void)
{
    return tam_ledger.allocated_before + GC_get_bytes_since_gc();
}

size_t GC_get_memory_use(void)
{
    TAM_LOCK_SCOPE();
    tam_pace_catch_up();
    return tam_footprint.used;
}

static void store_if_asked(GC_word *place, size_t value)
{
    if (place)
        *place = value;
}

void GC_get_heap_usage_safe(GC_word *heap_size, GC_word *free_bytes, GC_word *unmapped_bytes,
                            GC_word *bytes_since_gc, GC_word *total_bytes)
{
    TAM_LOCK_SCOPE();
    tam_pace_catch_up();
    store_if_asked(heap_size, GC_get_heap_size());
    store_if_asked(free_bytes, GC_get_free_bytes());
    store_if_asked(unmapped_bytes, GC_get_unmapped_bytes());
    store_if_asked(bytes_since_gc, GC_get_bytes_since_gc());
    store_if_asked(total_bytes, GC_get_total_bytes());
}

static void fill_stats(struct GC_prof_stats_s *stats)
{
    *stats = (struct GC_prof_stats_s){
        .heapsize_full = GC_get_heap_size() + GC_get_unmapped_bytes(),
        .free_bytes_full = GC_get_free_bytes() + GC_get_unmapped_bytes(),
        .unmapped_bytes = GC_get_unmapped_bytes(),
        .bytes_allocd_since_gc = GC_get_bytes_since_gc(),
        .allocd_bytes_before_gc = tam_ledger.allocated_before,
        .non_gc_bytes = GC_get_non_gc_bytes(),
        .gc_no = GC_gc_no,
        .markers_m1 = (GC_word)GC_parallel,
        .bytes_reclaimed_since_gc = tam_ledger.reclaimed,
        .reclaimed_bytes_before_gc = tam_ledger.reclaimed_before,
        .expl_freed_bytes_since_gc = GC_get_expl_freed_bytes_since_gc(),
        .obtained_from_os_bytes = GC_get_obtained_from_os_bytes(),
    };
}

size_t GC_get_prof_stats_unsafe(struct GC_prof_stats_s *result, size_t bytes)
{
    struct GC_prof_stats_s all;
    size_t known = tam_min(bytes, sizeof all);
    fill_stats(bytes == sizeof all ? result : &all);
    if (bytes && bytes != sizeof all)
        memcpy(memset(result, 0xff, bytes), &all, known);
    return known;
}

size_t GC_get_prof_stats(struct GC_prof_stats_s *result, size_t bytes)
{
    TAM_LOCK_SCOPE();
    tam_pace_catch_up();
    return GC_get_prof_stats_unsafe(result, bytes);
}

void GC_start_performance_measurement(void)
{
    if (times_at_start.markings == UINT64_MAX)
        times_at_start = tam_ledger.times;
}

#define MEASURED(field) tam_saturating_sub(tam_ledger.times.field, times_at_start.field)

unsigned long GC_get_full_gc_total_time(void)
{
    return MEASURED(full_ns) / TAM_NS_PER_MS;
}

unsigned long GC_get_full_gc_total_ns_frac(void)
{
    return MEASURED(full_ns) % TAM_NS_PER_MS;
}

unsigned long GC_get_stopped_mark_total_time(void)
{
    return MEASURED(marking_ns) / TAM_NS_PER_MS;
}

unsigned long GC_get_avg_stopped_mark_time_ns(void)
{
    return MEASURED(marking_ns) / tam_max(MEASURED(markings), 1);
}

TAM_LOCKED_ACCESSORS(GC_on_os_get_mem_proc, on_os_get_mem, tam_on_heap_mapped)

// The caller holds the lock.
void GC_incr_bytes_allocd(size_t bytes)
{
    tam_ledger_add(&tam_ledger.allocated, bytes);
    tam_schedule_spend(bytes);
}

void GC_incr_bytes_freed(size_t bytes)
{
    tam_ledger_add(&tam_ledger.freed_by_hand, bytes);
    tam_schedule_refund(bytes);
}
