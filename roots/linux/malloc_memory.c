// A program may protect pages in a block from malloc, as it does to give a stack a guard. So only
// what the kernel says is writable is read in place.
#include "roots/linux/malloc_memory.h"

#include "gc/malloc/service.h"
#include "roots/stacks/mappings.h"
#include "roots/stacks/peek.h"

#pragma weak tam_malloc_service_1

// Of a longer range, each stretch of this size that has never been touched is left out.
#define STRETCH_BYTES (32 * TAM_MIB)

void tam_malloc_memory_init(void)
{
    if (&tam_malloc_service_1)
        tam_malloc_service_1.admit_collector(&tam_collector_lock);
}

// For a kernel that will not tell.
static void report_by_trying(const struct tam_visit *visit, const char *begin, const char *end)
{
    while (begin < end) {
        const char *limit = begin + tam_readable_bytes(begin, (size_t)(end - begin));
        tam_report(visit, TAM_ROOT_POOL, begin, limit);
        begin = (const char *)tam_align_up((uintptr_t)limit + 1, tam_os_page_size());
    }
}

static void report_writable(const struct tam_visit *visit, const char *begin, const char *end)
{
    while (begin < end) {
        char *guard = (char *)begin;
        const char *after = tam_next_guard_pages(&guard, (char *)end);
        tam_report(visit, TAM_ROOT_POOL, begin, guard);
        begin = after;
    }
}

// Neighbouring mappings, which may differ only in their advice, make one range.
static void report_readable(const struct tam_visit *visit, const char *begin, const char *end)
{
    struct tam_mapping mapping;
    for (const char *at = begin, *next; at < end; at = next) {
        if (!tam_mapping_above(at, &mapping) || mapping.begin > at) {
            report_by_trying(visit, begin, end);
            return;
        }
        next = mapping.end < end ? mapping.end : end;
        if (mapping.writable)
            continue;
        report_writable(visit, begin, at);
        if (mapping.readable)
            tam_report_copy(visit, TAM_ROOT_POOL, at, next);
        begin = next;
    }
    report_writable(visit, begin, end);
}

// The first look is enough for memory that is in use, where the second would be slow.
static bool is_touched(char *begin, char *end)
{
    char *at = begin;
    tam_next_touched_pages(&at, begin + 1);
    if (at != begin)
        tam_next_touched_pages(&at, end);
    return at < end;
}

static void report_range(const void *range_begin, const void *range_end, void *visit)
{
    const char *begin = range_begin;
    const char *end = range_end;
    for (char *at = (char *)begin; end - at >= (ptrdiff_t)STRETCH_BYTES; at += STRETCH_BYTES) {
        if (is_touched(at, at + STRETCH_BYTES))
            continue;
        report_readable(visit, begin, at);
        begin = at + STRETCH_BYTES;
    }
    report_readable(visit, begin, end);
}

void tam_malloc_memory_report(const struct tam_visit *visit)
{
    if (&tam_malloc_service_1)
        tam_malloc_service_1.visit(report_range, (void *)visit);
}
