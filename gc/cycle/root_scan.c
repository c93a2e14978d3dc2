#include "gc/cycle/root_scan.h"

#include "gc/cycle/client_roots.h"
#include "gc/cycle/large_roots.h"
#include "gc/heap/pool.h"
#include "gc/mark/await.h"
#include "gc/mark/dirty.h"
#include "gc/mark/mark.h"
#include "gc/os/pinned.h"
#include "gc/weak/weak.h"
#include "roots/stacks/coroutine_changes.h"
#include "roots/stacks/coroutine_scan.h"

#include <string.h>

// Measured with 100,000 shallow stacks, which is mostly waiting for memory.
enum { PARKED_STACK_NS = 200 };
// Pauses of one collection that may put new roots off. A program may never stop adding some.
enum { MOST_PUT_OFFS = 2 };

struct owned_range {
    const void *owner;
    const void *begin;
    const void *end;
};

// Boehm's default scans the stacks, which Tamis does in any case. Programs chain to it.
static void push_no_other_roots(void)
{
}

GC_push_other_roots_proc GC_push_other_roots = push_no_other_roots;
GC_on_mark_stack_empty_proc tam_on_marking_drained;

static TAM_VECTOR(struct owned_range) owned_ranges;
static size_t client_bytes;
// The ranges that the roots callback has pushed this time, followed by the rest of last time's.
static TAM_VECTOR(struct tam_span) client_spans;
static size_t client_ranges;
static bool has_put_off;
static unsigned put_offs;

static void visit_root(const struct tam_root *root, void *context)
{
    struct tam_report *report = context;
    report->root_bytes[root->sort] += (size_t)((const char *)root->end - (const char *)root->begin);
    if (root->owner &&
        tam_vector_push(&owned_ranges, (struct owned_range){root->owner, root->begin, root->end}))
        return;
    bool is_static = root->sort == TAM_ROOT_DATA || root->sort == TAM_ROOT_RANGE;
    struct tam_span span =
        tam_span_between(root->begin, root->end, is_static ? TAM_REACH_HEAP : TAM_REACH_ANYWHERE);
    if (root->copied_from)
        tam_mark_span_now(tam_leader, span);
    else if (is_static || root->sort == TAM_ROOT_POOL)
        tam_large_roots_mark(span, root->sort == TAM_ROOT_POOL);
    else
        tam_mark_span(tam_leader, span);
}

static void visit_pool(const void *begin, const void *end, void *report)
{
    visit_root(&(struct tam_root){.begin = begin, .end = end, .sort = TAM_ROOT_POOL}, report);
}

void tam_root_scan_begin(bool young)
{
    put_offs = 0;
    if (young)
        return;
    tam_coroutines_unsettle_all();
    tam_large_roots_forget_scans();
}

static bool visit_roots(struct tam_report *report, uint64_t limit_ns)
{
    bool may_finish = limit_ns;
    tam_coroutines_check_protection();
    if (may_finish)
        tam_coroutines_find_written();
    report->root_bytes[TAM_ROOT_COROUTINE] += tam_coroutines.settled_bytes;
    tam_parked_to_report = may_finish ? TAM_PARKED_UNSETTLED : TAM_PARKED_NONE;
    tam_large_roots_begin_visit(may_finish, limit_ns != TAM_FOREVER && put_offs < MOST_PUT_OFFS);
    tam_pool_visit(visit_pool, report); // First, as it reaches furthest if a range overlaps it.
    bool readable = tam_roots_visit(visit_root, report);
    has_put_off = tam_large_roots_end_visit();
    put_offs += has_put_off;
    tam_parked_to_report = TAM_PARKED_ALL;
    return readable;
}

bool tam_root_scan(struct tam_report *report, uint64_t limit_ns)
{
    memset(report->root_bytes, 0, sizeof report->root_bytes);
    client_bytes = client_ranges = 0;
    tam_client_roots_call(GC_push_other_roots);
    report->client_root_bytes = client_bytes;
    report->client_ranges = client_spans.count = client_ranges;
    tam_vector_trim(&client_spans);
    report->threads = tam_world_thread_count();
    owned_ranges.count = 0;
    return visit_roots(report, limit_ns);
}

bool tam_root_scan_has_put_off(void)
{
    return has_put_off;
}

void tam_root_scan_begin_protecting(bool thrifty)
{
    if (tam_tracking != TAM_TRACKING_KERNEL)
        return;
    tam_coroutines_begin_protecting();
    tam_large_roots_begin_protecting(thrifty);
}

bool tam_root_scan_protect(uint64_t deadline_ns)
{
    return tam_coroutines_protect(deadline_ns) && tam_large_roots_protect(deadline_ns) &&
           tam_os_search_for_pinned(deadline_ns);
}

static void mark_at_once(const struct tam_root *root, void *unused)
{
    (void)unused;
    tam_mark_span_now(tam_leader, tam_span_between(root->begin, root->end, TAM_REACH_ANYWHERE));
}

static bool is_marked(const void *owner)
{
    return tam_survives(owner);
}

bool tam_root_scan_ahead(uint64_t deadline_ns)
{
    return tam_large_roots_scan_ahead(deadline_ns) &&
           tam_coroutines_scan_ahead(mark_at_once, is_marked, deadline_ns);
}

uint64_t tam_root_scan_backlog_ns(bool young)
{
    return (tam_coroutines.in_blocks - (young ? tam_coroutines.settled : 0)) * PARKED_STACK_NS;
}

// The program may mark more for each object that it finds marked, so it is asked until that ends.
static bool drain_with_program(void)
{
    for (size_t marked = SIZE_MAX; tam_mark_drain();) {
        if (!tam_on_marking_drained || marked == tam_work_marked())
            return true;
        marked = tam_work_marked();
        tam_on_marking_drained((struct GC_ms_entry *)tam_leader,
                               (struct GC_ms_entry *)(tam_leader + 1));
    }
    return false;
}

bool tam_root_scan_finish(void)
{
    if (!tam_mark_drain())
        return false;

    // Most owners and keys are marked by now, and need not be awaited.
    for (size_t i = 0; i < owned_ranges.count; i++) {
        struct owned_range range = owned_ranges.items[i];
        tam_await_owned_range(range.owner, range.begin, range.end);
    }
    tam_vector_trim(&owned_ranges);
    owned_ranges.count = 0;
    tam_weak_mark_ephemerons();
    return drain_with_program();
}

// A runtime pushes thousands of parked fibers' stacks, each far from any cache and wanted at once,
// in much the same order every time. So what came a little later last time is fetched ahead.
static void note_client_span(struct tam_span span)
{
    enum { AHEAD = 3, MOST_WORDS = 128, LINE_WORDS = TAM_CACHE_LINE / sizeof(tam_word) };
    client_bytes += (size_t)(span.end - span.begin) * sizeof(tam_word);
    if (client_ranges + AHEAD < client_spans.count) {
        struct tam_span next = client_spans.items[client_ranges + AHEAD];
        size_t words = tam_min((size_t)(next.end - next.begin), MOST_WORDS);
        for (size_t i = 0; i < words; i += LINE_WORDS)
            __builtin_prefetch(next.begin + i);
    }
    if (tam_vector_reserve(&client_spans, client_ranges + 1))
        client_spans.items[client_ranges++] = span;
}

void tam_root_scan_client_range(const void *begin, const void *end, bool eagerly)
{
    struct tam_marker *marker = tam_my_marker;
    struct tam_span span =
        tam_span_between(begin, end, eagerly ? TAM_REACH_ANYWHERE : TAM_REACH_HEAP);
    if (tam_unlikely(tam_client_roots.in_callback))
        tam_client_roots_note_span(span);
    if (!marker || begin >= end)
        return;
    if (marker->is_leader)
        note_client_span(span);
    if (eagerly)
        tam_mark_span_now(marker, span);
    else
        tam_mark_span(marker, span);
}

void tam_root_scan_skip(void)
{
    if (GC_push_other_roots)
        GC_push_other_roots();
}

bool tam_root_scan_calls_program(void)
{
    return GC_push_other_roots && GC_push_other_roots != push_no_other_roots;
}
