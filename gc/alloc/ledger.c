#include "gc/alloc/ledger.h"

struct tam_ledger tam_ledger;

GC_on_os_get_mem_proc tam_on_heap_mapped;

static bool has_size_to_report(void)
{
    return tam_unlikely(GC_on_heap_resize) && tam_ledger.reported_size != tam_ledger_heap_size();
}

static bool has_space_to_report(void)
{
    return tam_unlikely(tam_on_heap_mapped) && tam_ledger.reported_space != tam_space_pages();
}

void tam_ledger_report_size_locked(void)
{
    tam_assert_held(&tam_collector_lock);
    if (has_space_to_report()) {
        size_t from = tam_ledger.reported_space;
        tam_ledger.reported_space = tam_space_pages();
        tam_on_heap_mapped(tam_page_address(from), (tam_ledger.reported_space - from) * TAM_PAGE);
    }
    if (has_size_to_report()) {
        tam_ledger.reported_size = tam_ledger_heap_size();
        GC_on_heap_resize(tam_ledger.reported_size);
    }
}

void tam_ledger_report_size(void)
{
    if (!has_size_to_report() && !has_space_to_report())
        return;
    TAM_LOCK_SCOPE();
    tam_ledger_report_size_locked();
}

void tam_ledger_count_freed(size_t bytes, bool uncollectable)
{
    tam_assert_held(&tam_heap_lock);
    tam_ledger_add(&tam_ledger.freed_by_hand, bytes);
    if (uncollectable)
        GC_non_gc_bytes -= bytes;
}

// The space may have been claimed before the last collection.
void tam_ledger_count_wasted(size_t bytes)
{
    tam_assert_held(&tam_heap_lock);
    tam_ledger.wasted += bytes;
    size_t recent = tam_min(bytes, __atomic_load_n(&tam_ledger.allocated, __ATOMIC_RELAXED));
    tam_ledger_add(&tam_ledger.allocated, -recent);
}

void tam_ledger_end_marking(void)
{
    tam_assert_held(&tam_heap_lock);
    tam_ledger.before_sweep = tam_saturating_sub(
        tam_census_total(tam_ledger.live) + tam_ledger.allocated, tam_ledger.freed_by_hand);
    tam_ledger.allocated_before += tam_ledger.allocated;
    tam_ledger.allocated = tam_ledger.freed_by_hand = tam_ledger.wasted = tam_ledger.dropped = 0;
}

void tam_ledger_end_sweep(struct tam_census live)
{
    tam_ledger.reclaimed_before += tam_ledger.reclaimed;
    tam_ledger.reclaimed = tam_saturating_sub(tam_ledger.before_sweep, tam_census_total(live));
    tam_ledger.live = live;
}
