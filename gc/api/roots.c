#include <gc.h>
#include <gc/gc_mark.h>

#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "roots/modules/ranges.h"
#include "roots/modules/segments.h"

void GC_add_roots(void *start, void *end)
{
    tam_lock(&tam_collector_lock);
    bool added = tam_ranges_add(start, end);
    tam_unlock(&tam_collector_lock);
    if (!added)
        tam_fatal("GC_add_roots(%p, %p): no memory to record the range", start, end);
}

void GC_remove_roots(void *start, void *end)
{
    TAM_LOCK_SCOPE();
    tam_ranges_remove(start, end);
}

void GC_clear_roots(void)
{
    TAM_LOCK_SCOPE();
    tam_ranges_clear();
}

void GC_exclude_static_roots(void *start, void *end)
{
    TAM_LOCK_SCOPE();
    tam_ranges_exclude(start, end);
}

void GC_clear_exclusion_table(void)
{
    TAM_LOCK_SCOPE();
    tam_ranges_clear_exclusions();
}

void GC_register_has_static_roots_callback(GC_has_static_roots_func filter)
{
    TAM_LOCK_SCOPE();
    tam_segment_filter = filter;
}

int GC_is_tmp_root(void *address)
{
    return !GC_no_dls && tam_roots_is_module_data(address);
}

void GC_set_no_dls(int value)
{
    GC_no_dls = value;
}

int GC_get_no_dls(void)
{
    return GC_no_dls;
}
