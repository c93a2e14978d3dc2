#include "roots/modules/segments.h"

#include "gc/os/vector.h"
#include "roots/modules/range_set.h"
#include "roots/modules/ranges.h"

#include <gc.h>

struct segment {
    struct tam_range range; // First, so that a node of the index is the segment.
    const char *module;
    bool may_have_controls;
};

int GC_no_dls;
int (*tam_segment_filter)(const char *module, void *begin, size_t bytes);

static TAM_VECTOR(struct segment) segments;
static struct tam_range_set segment_index; // Its nodes are in the vector.

bool tam_segments_reserve(size_t count)
{
    return tam_vector_reserve(&segments, count);
}

void tam_segments_clear(void)
{
    segments.count = 0;
    segment_index = (struct tam_range_set){0};
}

bool tam_segment_add(const char *module, uintptr_t begin, uintptr_t end, bool may_have_controls)
{
    struct tam_range range = {.begin = begin, .end = end};
    return begin >= end ||
           tam_vector_push(&segments, (struct segment){range, module, may_have_controls});
}

void tam_segments_index(void)
{
    // The loader itself can be listed in two namespaces.
    for (size_t i = 0; i < segments.count; i++)
        if (!tam_modules_data_contains((const void *)segments.items[i].range.begin, 1))
            tam_range_link(&segment_index, &segments.items[i].range);
}

bool tam_modules_data_contains(const void *begin, size_t bytes)
{
    const struct tam_range *range = tam_range_below(&segment_index, (uintptr_t)begin + 1);
    return range && (uintptr_t)begin < range->end && bytes <= range->end - (uintptr_t)begin;
}

void tam_modules_visit_data(void (*visit)(const char *begin, const char *end, void *context),
                            void *context)
{
    for (const struct tam_range *range = segment_index.first; range; range = range->next)
        if (((const struct segment *)range)->may_have_controls)
            visit((const char *)range->begin, (const char *)range->end, context);
}

void tam_modules_report(const struct tam_visit *visit)
{
    if (GC_no_dls)
        return;
    struct tam_visit in_module = *visit;
    for (size_t i = 0; i < segments.count; i++) {
        const struct segment *segment = &segments.items[i];
        char *begin = (char *)segment->range.begin;
        size_t bytes = segment->range.end - segment->range.begin;
        if (tam_segment_filter && !tam_segment_filter(segment->module, begin, bytes))
            continue;
        in_module.module = segment->module;
        tam_report_unless_excluded(&in_module, TAM_ROOT_DATA, begin, begin + bytes);
    }
}
