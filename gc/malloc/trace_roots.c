#include "gc/malloc/trace_roots.h"

#include "gc/heap/pool_space.h"
#include "gc/malloc/kernel_words.h"
#include "gc/malloc/trace.h"
#include "gc/os/linux/maps.h"
#include "roots/modules/range_set.h"
#include "roots/report.h"
#include "roots/stacks/linux/own_stack.h"
#include "roots/stacks/peek.h"
#include "roots/stacks/stack.h"

static TAM_VECTOR(struct tam_mapping) mappings;
static tam_word_vector kernel_words;
// What lies in those mappings and is no root: the pool, and the dead parts of stacks.
static struct tam_range_set skipped;

struct listing {
    struct tam_mapping previous;
    bool has_room;
};

// A program may have made its own memory read-only, but has seldom changed a file that it cannot
// write. The exception is what lies just before a module's data: in a static program, glibc keeps
// blocks there before it protects it.
static bool add_mapping(const struct tam_mapping *mapping, const char *name, void *context)
{
    (void)name;
    struct listing *listing = context;
    struct tam_mapping previous = listing->previous;
    listing->previous = *mapping;
    if (mapping->writable && mapping->inode && previous.inode == mapping->inode &&
        previous.end == mapping->begin && previous.readable && !previous.writable)
        listing->has_room &= tam_vector_push(&mappings, previous);
    if (mapping->writable || (!mapping->inode && mapping->readable))
        listing->has_room &= tam_vector_push(&mappings, *mapping);
    return listing->has_room;
}

// For a stack that has a guard or a gap below it, so that its mapping starts where it does.
static bool skip_below(const char *sp)
{
    for (size_t i = 0; i < mappings.count; i++)
        if (mappings.items[i].begin <= sp && sp < mappings.items[i].end)
            return tam_range_insert(&skipped, (uintptr_t)mappings.items[i].begin, (uintptr_t)sp);
    return true;
}

// Whatever is live below a stack pointer is among the collector's roots.
static bool skip_dead_stack(struct tam_thread *thread, bool *is_exact)
{
    const char *sp = tam_stack_pointer_of(thread);
    *is_exact &= tam_thread_mode(thread) != TAM_INACTIVE;
    if (!sp || !tam_own_stack_find(thread) || tam_own_stack_contains(thread, sp) != TAM_YES)
        return true;
    return thread->own_stack_grows
               ? skip_below(sp)
               : tam_range_insert(&skipped, (uintptr_t)thread->own_stack.low, (uintptr_t)sp);
}

bool tam_malloc_roots_open(bool *is_exact)
{
    struct listing listing = {.has_room = true};
    if (tam_is_emulated() || !tam_os_visit_mappings(NULL, false, add_mapping, &listing) ||
        !listing.has_room || !tam_kernel_words_find(&kernel_words, is_exact))
        return false;
    *is_exact &= !tam_only_known_threads;
    bool has_room = skip_below(__builtin_frame_address(0));
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next)
        has_room &= thread->internal || skip_dead_stack(thread, is_exact);
    TAM_FOR_EACH_POOL_CHUNK (chunk)
        has_room &=
            tam_range_insert(&skipped, (uintptr_t)chunk, (uintptr_t)chunk + chunk->mapped_bytes);
    return has_room;
}

void tam_malloc_roots_close(void)
{
    tam_vector_free(&mappings);
    tam_vector_free(&kernel_words);
    tam_range_clear(&skipped);
}

// Through copies, as a mapping may be a device's, or reach beyond the end of its file. The pages of
// shared memory can be in use without being in this process's page map.
static void report_part(const struct tam_visit *visit, const struct tam_mapping *mapping,
                        uintptr_t begin, uintptr_t end)
{
    enum { LARGEST_READ_WHOLE = 16 * 1024 * 1024 };
    if (mapping->shared && end - begin <= LARGEST_READ_WHOLE)
        tam_report_copy(visit, TAM_ROOT_RANGE, (char *)begin, (char *)end);
    else
        tam_report_touched(tam_report_copy, visit, TAM_ROOT_RANGE, (char *)begin, (char *)end);
}

static void report_mappings(const struct tam_visit *visit)
{
    const struct tam_range *hole = skipped.first;
    for (size_t i = 0; i < mappings.count; i++) {
        const struct tam_mapping *mapping = &mappings.items[i];
        for (uintptr_t at = (uintptr_t)mapping->begin, end = (uintptr_t)mapping->end; at < end;) {
            while (hole && hole->end <= at)
                hole = hole->next;
            if (!hole || at < hole->begin)
                report_part(visit, mapping, at, hole ? tam_min(hole->begin, end) : end);
            at = hole ? hole->end : end;
        }
    }
}

// malloc's memory is what is being traced. TLS lies in a stack, in a mapping, or in a block that
// one of those leads to.
static void pass_on_if_needed(const struct tam_root *root, void *context)
{
    const struct tam_visit *visit = context;
    if (root->sort != TAM_ROOT_POOL && root->sort != TAM_ROOT_TLS)
        visit->visitor(root, visit->context);
}

static void report_pool(const void *begin, const void *end, void *visit)
{
    tam_report(visit, TAM_ROOT_POOL, begin, end);
}

bool tam_malloc_visit_roots(tam_root_visitor *visitor, void *context)
{
    struct tam_visit visit = {.visitor = visitor, .context = context};
    tam_pool_visit(report_pool, &visit);
    if (!tam_roots_visit(pass_on_if_needed, &visit))
        return false;
    report_mappings(&visit);
    tam_report(&visit, TAM_ROOT_RANGE, kernel_words.items, kernel_words.items + kernel_words.count);
    return true;
}
