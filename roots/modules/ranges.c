#include "roots/modules/ranges.h"

#include "roots/modules/range_set.h"

// Added ranges may overlap, since each can be removed by itself. Excluded ones never do.
static struct tam_range_set added;
static struct tam_range_set excluded;

bool tam_ranges_add(const void *begin, const void *end)
{
    // Only whole words can hold pointers.
    uintptr_t low = tam_align_up((uintptr_t)begin, sizeof(tam_word));
    uintptr_t high = tam_align_down((uintptr_t)end, sizeof(tam_word));
    return low >= high || tam_range_insert(&added, low, high);
}

void tam_ranges_remove(const void *begin, const void *end)
{
    struct tam_range *range = tam_range_from(&added, (uintptr_t)begin);
    while (range && range->begin < (uintptr_t)end)
        range = range->end <= (uintptr_t)end ? tam_range_erase(&added, range) : range->next;
}

void tam_ranges_clear(void)
{
    tam_range_clear(&added);
}

// The first excluded range that ends above the address.
static struct tam_range *exclusion_above(uintptr_t address)
{
    struct tam_range *below = tam_range_below(&excluded, address);
    if (!below)
        return excluded.first;
    return below->end > address ? below : below->next;
}

void tam_ranges_exclude(const void *begin, const void *end)
{
    if (begin >= end)
        return;
    uintptr_t low = (uintptr_t)begin;
    uintptr_t high = (uintptr_t)end;
    for (struct tam_range *range = exclusion_above(low); range && range->begin < high;
         range = tam_range_erase(&excluded, range)) {
        low = tam_min(low, range->begin);
        high = tam_max(high, range->end);
    }
    tam_range_insert(&excluded, low, high);
}

void tam_ranges_clear_exclusions(void)
{
    tam_range_clear(&excluded);
}

// `gap` is the first excluded range that ends above `begin`.
static void report_between_gaps(const struct tam_visit *visit, enum tam_root_sort sort,
                                const void *begin, const void *end, const struct tam_range *gap)
{
    for (; gap && gap->begin < (uintptr_t)end; gap = gap->next) {
        tam_report(visit, sort, begin, (const void *)gap->begin);
        begin = (const void *)gap->end;
    }
    tam_report(visit, sort, begin, end);
}

void tam_report_unless_excluded(const struct tam_visit *visit, enum tam_root_sort sort,
                                const void *begin, const void *end)
{
    report_between_gaps(visit, sort, begin, end, exclusion_above((uintptr_t)begin));
}

void tam_ranges_report(const struct tam_visit *visit)
{
    const struct tam_range *gap = excluded.first;
    for (const struct tam_range *range = added.first; range;) {
        uintptr_t begin = range->begin;
        uintptr_t end = range->end;
        for (range = range->next; range && range->begin <= end; range = range->next)
            end = tam_max(end, range->end);
        while (gap && gap->end <= begin)
            gap = gap->next;
        report_between_gaps(visit, TAM_ROOT_RANGE, (const void *)begin, (const void *)end, gap);
    }
}
