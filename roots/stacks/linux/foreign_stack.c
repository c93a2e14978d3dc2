// The end of a mapping says nothing of the end of a stack. fork, mlock and madvise split a mapping
// in the middle of one, and the kernel merges neighbours, even across a guard page that was made
// with madvise. What a stack cannot span is a page that cannot be read and written, or a step from
// anonymous memory into a file.
#include "roots/stacks/foreign_stack.h"

#include "gc/os/memory.h"
#include "roots/stacks/linux/mappings.h"
#include "roots/stacks/linux/peek.h"

// A declared bottom further than this from the stack pointer is left over from another stack.
#define DEEPEST_DECLARED_STACK (64 * TAM_MIB)
// If readable memory ends this soon, as it does below the next stack's guard, /proc is not asked.
#define SHALLOW_STACK (64 * TAM_KIB)
// How far into its guard a stack pointer may have gone, in a thread that is handling the overflow.
#define DEEPEST_OVERFLOW TAM_MIB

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
static bool report_in_mapping(const struct tam_visit *visit, char *begin,
                              const struct tam_mapping *mapping)
{
    while (begin < mapping->end) {
        char *end = mapping->inode ? mapping->end : tam_next_touched_pages(&begin, mapping->end);
        if (tam_report_readable(visit, TAM_ROOT_STACK, begin, end) < end)
            return false;
        begin = end;
    }
    return true;
}

static void report_deep(const struct tam_visit *visit, char *begin)
{
    struct tam_mapping mapping;
    uint64_t inode = 0;
    for (char *at = begin;; at = mapping.end, inode = mapping.inode) {
        if (!tam_mapping_above(at, &mapping)) {
            tam_report_readable(visit, TAM_ROOT_STACK, at, (const void *)UINTPTR_MAX);
            return;
        }
        // A data segment is the end of a file's mapping followed by an anonymous one.
        bool enters_file = at != begin && mapping.inode && mapping.inode != inode;
        if (mapping.begin > at || !mapping.writable || enters_file ||
            !report_in_mapping(visit, at, &mapping))
            return;
    }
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
