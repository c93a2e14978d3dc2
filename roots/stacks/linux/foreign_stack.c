// The end of a mapping says nothing of the end of a stack. fork, mlock and madvise split a mapping
// in the middle of one, and the kernel merges neighbours, even across a guard page that was made
// with madvise. What a stack cannot span is a page that cannot be read and written. It could even
// be made of several files, as shared memory is, but most that lie above a stack are large and no
// part of it. So only so much of those is read.
//
// Many threads may have their stacks in one large heap, and each would scan all that lies above it.
// So a scan ends at the next thread's stack pointer, and leaves the rest to that thread's scan, or
// to the end of the visit if that one turns out to stop short.
#include "roots/stacks/linux/foreign_stack.h"

#include "gc/os/memory.h"
#include "gc/os/vector.h"
#include "roots/modules/range_set.h"
#include "roots/stacks/mappings.h"
#include "roots/stacks/peek.h"
#include "roots/stacks/stack.h"

// A declared bottom further than this from the stack pointer is left over from another stack.
#define DEEPEST_DECLARED_STACK (64 * TAM_MIB)
// If readable memory ends this soon, as it does below the next stack's guard, /proc is not asked.
#define SHALLOW_STACK (64 * TAM_KIB)
// The usual limit on a stack's size.
#define DEEPEST_STACK_OF_FILES (8 * TAM_MIB)
// How far into its guard a stack pointer may have gone, in a thread that is handling the overflow.
#define DEEPEST_OVERFLOW TAM_MIB

// A thread's stack pointer.
struct waypoint {
    struct tam_range in_index;
    bool reached; // By a scan from below.
    bool scanned; // From here up.
};

// Listed at the first need in a visit. Without memory for them, scans just overlap.
static TAM_VECTOR(struct waypoint) waypoints;
static struct tam_range_set waypoint_index;
static bool waypoints_listed;

static struct waypoint *waypoint_from(uintptr_t address)
{
    return (struct waypoint *)tam_range_from(&waypoint_index, address);
}

static void list_waypoints(void)
{
    waypoints_listed = true;
    if (!tam_vector_reserve(&waypoints, tam_thread_count))
        return;
    for (const struct tam_thread *thread = tam_threads;
         thread && waypoints.count < tam_thread_count; thread = thread->next) {
        uintptr_t sp = thread->internal ? 0 : (uintptr_t)tam_stack_pointer_of(thread);
        const struct waypoint *next = waypoint_from(sp);
        if (!sp || sp % sizeof(tam_word) != 0 || (next && next->in_index.begin == sp))
            continue;
        struct waypoint *added = &waypoints.items[waypoints.count++];
        *added = (struct waypoint){.in_index = {.begin = sp}};
        tam_range_link(&waypoint_index, &added->in_index);
    }
}

// In the middle of a switch the bottom is another stack's. Then it is below the stack pointer, or
// beyond a guard page, or else covers more than enough.
static bool is_plausible_bottom(const char *bottom, const char *sp, const char *begin)
{
    size_t bytes = (size_t)(bottom - begin);
    return bottom >= sp && bytes <= DEEPEST_DECLARED_STACK &&
           tam_readable_bytes(begin, bytes) == bytes;
}

static char *skip_guard(char *begin)
{
    char *at = begin;
    while (at < begin + DEEPEST_OVERFLOW && !tam_is_readable(at))
        at = (char *)tam_align_up((uintptr_t)at + 1, tam_os_page_size());
    return at;
}

// Returns false at a guard page, which the page map shows as touched.
static bool report_in_mapping(const struct tam_visit *visit, char *begin, char *end, bool anonymous)
{
    while (begin < end) {
        char *run_end = anonymous ? tam_next_touched_pages(&begin, end) : end;
        if (tam_report_readable(visit, TAM_ROOT_STACK, begin, run_end) < run_end)
            return false;
        begin = run_end;
    }
    return true;
}

// Returns whether the stack could go on beyond the limit.
static bool report_up_to(const struct tam_visit *visit, char *begin, char *const furthest)
{
    char *limit = furthest;
    struct tam_mapping mapping;
    uint64_t inode = 0;
    for (char *at = begin; at < limit; at = mapping.end, inode = mapping.inode) {
        if (!tam_mapping_above(at, &mapping))
            return tam_report_readable(visit, TAM_ROOT_STACK, at, limit) == furthest;
        if (at != begin && mapping.inode && mapping.inode != inode)
            limit = (char *)tam_min((uintptr_t)limit, (uintptr_t)begin + DEEPEST_STACK_OF_FILES);
        if (mapping.begin > at || !mapping.writable ||
            !report_in_mapping(visit, at, mapping.end < limit ? mapping.end : limit,
                               !mapping.inode))
            return false;
    }
    return limit == furthest;
}

static void report_deep(const struct tam_visit *visit, char *begin)
{
    if (!waypoints_listed)
        list_waypoints();
    struct waypoint *next = waypoint_from((uintptr_t)begin);
    if (next && next->in_index.begin == (uintptr_t)begin) {
        next->scanned = true;
        next = (struct waypoint *)next->in_index.next;
    }
    if (report_up_to(visit, begin, (char *)(next ? next->in_index.begin : UINTPTR_MAX)) && next)
        next->reached = true;
}

void tam_foreign_stacks_end_visit(const struct tam_visit *visit)
{
    for (struct tam_range *range = waypoint_index.first; range; range = range->next) {
        const struct waypoint *waypoint = (const struct waypoint *)range;
        if (waypoint->reached && !waypoint->scanned)
            report_deep(visit, (char *)range->begin);
    }
}

void tam_foreign_stacks_begin_visit(void)
{
    waypoints.count = 0;
    waypoint_index = (struct tam_range_set){0};
    waypoints_listed = false;
}

void tam_foreign_stack_report(const struct tam_visit *visit, char *sp, char *begin,
                              char *declared_bottom)
{
    if (is_plausible_bottom(declared_bottom, sp, begin)) {
        tam_report_frames(visit, TAM_ROOT_STACK, begin, declared_bottom);
        return;
    }
    // The red zone may reach into other memory, which must not be taken for the stack's.
    tam_report_copy(visit, TAM_ROOT_STACK, begin, sp);
    begin = skip_guard(sp);
    size_t readable = tam_readable_bytes(begin, SHALLOW_STACK);
    if (readable < SHALLOW_STACK)
        tam_report_copy(visit, TAM_ROOT_STACK, begin, begin + readable);
    else
        report_deep(visit, begin);
}
