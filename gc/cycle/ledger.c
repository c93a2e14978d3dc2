#include "gc/cycle/ledger.h"

#include "gc/heap/pages.h"

struct tam_ledger tam_ledger;
GC_on_heap_resize_proc GC_on_heap_resize;

size_t tam_ledger_heap_size(void)
{
    return tam_max(tam_footprint.resident, tam_ledger.promised);
}

size_t tam_ledger_free_bytes(void)
{
    return tam_saturating_sub(tam_ledger_heap_size(), tam_footprint.used);
}

void tam_ledger_report_size(void)
{
    if (tam_likely(!GC_on_heap_resize) || tam_ledger.reported_size == tam_ledger_heap_size())
        return;
    tam_ledger.reported_size = tam_ledger_heap_size();
    GC_on_heap_resize(tam_ledger.reported_size);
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
