// A program may protect pages in a block from malloc, as it does to give a stack a guard. So only
// what the kernel says is writable is read in place.
#include "roots/linux/malloc_memory.h"

#include "gc/heap/pool.h"
#include "roots/stacks/mappings.h"
#include "roots/stacks/peek.h"

// For a kernel that will not tell.
static void report_by_trying(const struct tam_visit *visit, const char *begin, const char *end)
{
    while (begin < end) {
        const char *limit = begin + tam_readable_bytes(begin, (size_t)(end - begin));
        tam_report(visit, TAM_ROOT_POOL, begin, limit);
        begin = (const char *)tam_align_up((uintptr_t)limit + 1, tam_os_page_size());
    }
}

// Neighbouring mappings, which may differ only in their advice, make one range.
static void report_range(const void *range_begin, const void *range_end, void *visit)
{
    const char *begin = range_begin;
    const char *end = range_end;
    struct tam_mapping mapping;
    for (const char *at = begin, *next; at < end; at = next) {
        if (!tam_mapping_above(at, &mapping) || mapping.begin > at) {
            report_by_trying(visit, begin, end);
            return;
        }
        next = mapping.end < end ? mapping.end : end;
        if (mapping.writable)
            continue;
        tam_report(visit, TAM_ROOT_POOL, begin, at);
        if (mapping.readable)
            tam_report_copy(visit, TAM_ROOT_POOL, at, next);
        begin = next;
    }
    tam_report(visit, TAM_ROOT_POOL, begin, end);
}

void tam_malloc_memory_report(const struct tam_visit *visit)
{
    tam_pool_visit_malloc(report_range, (void *)visit);
}
