#include "gc/alloc/ledger.h"

struct tam_ledger tam_ledger;
GC_on_heap_resize_proc GC_on_heap_resize;

void tam_ledger_report_size(void)
{
    if (tam_likely(!GC_on_heap_resize) || tam_ledger.reported_size == tam_ledger_heap_size())
        return;
    tam_ledger.reported_size = tam_ledger_heap_size();
    GC_on_heap_resize(tam_ledger.reported_size);
}

void tam_ledger_count_freed(size_t bytes, bool pinned)
{
    tam_ledger.freed_by_hand += bytes;
    if (pinned)
        GC_non_gc_bytes -= bytes;
}

void tam_ledger_close_cycle(struct tam_census live)
{
    size_t before = tam_census_total(tam_ledger.live) + tam_ledger.allocated;
    tam_ledger.reclaimed_before += tam_ledger.reclaimed;
    tam_ledger.reclaimed =
        tam_saturating_sub(before, tam_ledger.freed_by_hand + tam_census_total(live));
    tam_ledger.allocated_before += tam_ledger.allocated;
    tam_ledger.allocated = tam_ledger.freed_by_hand = 0;
    tam_ledger.live = live;
}
