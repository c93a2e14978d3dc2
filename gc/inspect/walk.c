#include "gc/inspect/walk.h"

#include "gc/cycle/client_roots.h"
#include "gc/heap/pool.h"
#include "gc/heap/tags.h"
#include "gc/mark/await.h"
#include "gc/mark/descriptor.h"
#include "gc/mark/displacement.h"
#include "gc/mark/mark.h"
#include "gc/os/memory.h"
#include "gc/weak/ephemerons.h"
#include "gc/weak/finalizers.h"
#include "gc/weak/toggles.h"

// Words that count once the object in the entry's key is reached. The tag is their edge.
struct wait {
    struct tam_entry entry;
    struct tam_span span;
};

// While a walk runs, the leader's marker reports to it and marks nothing.
static struct tam_walk *reporting_to;

static size_t visited_bytes(void)
{
    return tam_space.bytes / TAM_GRANULE / 8;
}

static bool is_visited(const struct tam_walk *walk, const char *object)
{
    return walk->visited[tam_granule_of(object) / 64] >> tam_granule_of(object) % 64 & 1;
}

static bool is_over(const struct tam_walk *walk)
{
    return walk->finished || walk->failed;
}

static void follow_address(struct tam_walk *walk, uintptr_t word, const void *slot,
                           enum tam_reach reach)
{
    char *object = tam_object_kept_by(word, reach).begin;
    if (!object || is_over(walk) || is_visited(walk, object))
        return;
    struct tam_step step = walk->source;
    step.object = object;
    step.slot = slot;
    enum tam_verdict verdict = walk->judge(walk, &step);
    if (verdict == TAM_IGNORE)
        return;
    walk->visited[tam_granule_of(object) / 64] |= UINT64_C(1) << tam_granule_of(object) % 64;
    walk->failed = !tam_vector_push(&walk->steps, step);
    walk->finished = verdict == TAM_FINISH;
}

static void follow(struct tam_walk *walk, uintptr_t word, const void *slot, enum tam_reach reach)
{
    follow_address(walk, word, slot, reach);
    if (tam_tags.in_use)
        follow_address(walk, tam_untagged(word), slot, reach);
}

// `shift` leads from a word of a copy to the original.
static void follow_span(struct tam_walk *walk, struct tam_span span, uintptr_t shift)
{
    for (const tam_word *slot = span.begin; slot < span.end; slot++)
        if (tam_word_may_point_into_space(*slot))
            follow(walk, *slot, (const void *)((uintptr_t)slot + shift), span.reach);
}

static void follow_reported(struct tam_marker *marker, uintptr_t word, const void *slot)
{
    (void)marker;
    follow_address(reporting_to, word, slot, reporting_to->reach);
}

static void start_origin(struct tam_walk *walk, struct tam_origin origin)
{
    walk->source = (struct tam_step){.from = walk->origins.count, .edge = TAM_EDGE_ROOT};
    walk->failed |= !tam_vector_push(&walk->origins, origin);
    walk->reach = TAM_REACH_ANYWHERE;
}

static void start_hold(struct tam_walk *walk, unsigned sort)
{
    start_origin(walk, (struct tam_origin){.sort = sort});
}

static void add_wait(struct tam_walk *walk, const char *object, enum tam_edge edge,
                     struct tam_span span)
{
    struct wait *wait = tam_table_add(&walk->waits, (uintptr_t)object);
    walk->failed |= !wait;
    if (wait) {
        wait->entry.tag = edge;
        wait->span = span;
    }
}

static void follow_fields(struct tam_walk *walk, struct tam_object object)
{
    unsigned sort = tam_await_true_sort(object);
    walk->reach = TAM_REACH_HEAP;
    if (sort == TAM_SORT_DESCRIBED)
        tam_scan_object(tam_leader, object, sort);
    else if (sort != TAM_SORT_LEAF)
        follow_span(walk, tam_span_between(object.begin, object.begin + object.bytes, walk->reach),
                    0);
}

static void visit_root(const struct tam_root *root, void *context)
{
    struct tam_walk *walk = context;
    bool is_static = root->sort == TAM_ROOT_DATA || root->sort == TAM_ROOT_RANGE;
    struct tam_span span =
        tam_span_between(root->begin, root->end, is_static ? TAM_REACH_HEAP : TAM_REACH_ANYWHERE);
    if (is_over(walk) || tam_root_is_frames(root->sort) != walk->at_frames)
        return;
    if (root->owner && tam_space_contains(root->owner)) {
        const char *owner = tam_object_at(root->owner).begin;
        if (owner && !walk->knows_owners)
            add_wait(walk, owner, TAM_EDGE_OWNED_STACK, span);
        return;
    }
    if (walk->at_frames && walk->defers_frames)
        return;
    const char *address = root->copied_from ? root->copied_from : root->begin;
    uintptr_t shift = (uintptr_t)address - (uintptr_t)root->begin;
    struct tam_origin origin = {root->sort, root->thread_id, root->module, address};
    // A long block of TLS is copied a piece at a time.
    const struct tam_origin *last = &walk->origins.items[walk->origins.count - 1];
    if (address == walk->last_root_end && last->sort == origin.sort &&
        last->module == origin.module)
        origin.base = last->base;
    walk->last_root_end = (const char *)((uintptr_t)root->end + shift);
    start_origin(walk, origin);
    follow_span(walk, span, shift);
}

static void visit_pool(const void *begin, const void *end, void *walk)
{
    visit_root(&(struct tam_root){.begin = begin, .end = end, .sort = TAM_ROOT_POOL}, walk);
}

static void visit_uncollectable(struct tam_object object, void *walk)
{
    if (tam_state_is_uncollectable(object.state))
        follow(walk, (uintptr_t)object.begin, NULL, TAM_REACH_ANYWHERE);
}

static void visit_referents(struct tam_object object, void *walk)
{
    if (tam_kinds[object.page->kind].keeps_referents)
        follow_fields(walk, object);
}

static void visit_ephemeron(const struct tamis_ephemeron *ephemeron, void *walk)
{
    struct tam_span value =
        tam_span_between(&ephemeron->value, &ephemeron->value + 1, TAM_REACH_ANYWHERE);
    add_wait(walk, (const char *)ephemeron, TAM_EDGE_EPHEMERON_VALUE, value);
    const char *key = tam_object_at(ephemeron->key).begin;
    if (key)
        add_wait(walk, key, TAM_EDGE_EPHEMERON_KEY, value);
}

static void follow_kept(struct tam_walk *walk)
{
    if (walk->replayed_kept == tam_client_roots.kept.count)
        return;
    start_hold(walk, TAM_HOLD_CLIENT);
    walk->source.unscanned = true;
    while (walk->replayed_kept < tam_client_roots.kept.count)
        follow(walk, (uintptr_t)tam_client_roots.kept.items[walk->replayed_kept++], NULL,
               TAM_REACH_ANYWHERE);
}

// Where paths are equally short, the first root is named. So the more lasting sorts come first.
static void follow_roots(struct tam_walk *walk)
{
    follow_kept(walk);
    start_hold(walk, TAM_HOLD_UNCOLLECTABLE);
    tam_rooted_visit_objects(visit_uncollectable, walk);
    start_hold(walk, TAM_HOLD_FINALIZER_DATA);
    TAM_FOR_EACH_ENTRY (struct tam_finalizable, each, &tam_finalizables, false)
        follow(walk, (uintptr_t)each->finalizer.data, NULL, TAM_REACH_ANYWHERE);
    start_hold(walk, TAM_HOLD_FINALIZER_QUEUE);
    tam_finalizers_mark_roots(false);
    start_hold(walk, TAM_HOLD_TOGGLE);
    tam_toggles_mark_strong();
    start_hold(walk, TAM_HOLD_DISCLAIM);
    tam_rooted_visit_objects(visit_referents, walk);
    start_hold(walk, TAM_HOLD_CLIENT);
    for (size_t i = 0; i < tam_client_roots.pushed.count; i++) {
        const struct tam_pushed_word *pushed = &tam_client_roots.pushed.items[i];
        follow(walk, pushed->word, pushed->slot, pushed->reach);
    }
    tam_pool_visit(visit_pool, walk);
    bool readable = tam_roots_visit(visit_root, walk);
    walk->at_frames = true;
    if (!readable || !tam_roots_visit(visit_root, walk))
        walk->failed = true;
    tam_ephemerons_visit(visit_ephemeron, walk);
}

static bool holds_value(const struct tam_walk *walk, const struct wait *wait)
{
    const struct tamis_ephemeron *ephemeron =
        (const void *)((const char *)wait->span.begin - offsetof(struct tamis_ephemeron, value));
    const char *key = tam_object_at(ephemeron->key).begin;
    return is_visited(walk, (const char *)ephemeron) &&
           (key ? is_visited(walk, key) : !tam_space_contains(ephemeron->key));
}

static void scan_step(struct tam_walk *walk, size_t index)
{
    enum { PREFETCHED = 16 };
    __builtin_prefetch(
        walk->steps.items[tam_min(index + PREFETCHED, walk->steps.count - 1)].object);
    struct tam_step step = walk->steps.items[index];
    walk->source = (struct tam_step){.from = index, .edge = TAM_EDGE_FIELD};
    if (!step.unscanned)
        follow_fields(walk, tam_object_starting_at(step.object));
    for (const struct wait *wait = tam_table_find(&walk->waits, (uintptr_t)step.object); wait;
         wait = tam_table_find_older(&walk->waits, wait)) {
        walk->source.edge = wait->entry.tag;
        if (wait->entry.tag == TAM_EDGE_OWNED_STACK || holds_value(walk, wait))
            follow_span(walk, wait->span, 0);
    }
}

static void walk_from(struct tam_walk *walk, void (*follow_first)(struct tam_walk *))
{
    if (is_over(walk))
        return;
    struct tam_marker *outer = tam_my_marker;
    tam_my_marker = tam_leader;
    tam_leader->report = follow_reported;
    reporting_to = walk;
    follow_first(walk);
    while (!is_over(walk) && walk->scanned_steps < walk->steps.count) {
        scan_step(walk, walk->scanned_steps++);
        follow_kept(walk);
    }
    reporting_to = NULL;
    tam_leader->report = NULL;
    tam_my_marker = outer;
}

static void follow_deferred_frames(struct tam_walk *walk)
{
    walk->defers_frames = false;
    walk->knows_owners = true;
    if (!tam_roots_visit(visit_root, walk))
        walk->failed = true;
}

void tam_walk_run(struct tam_walk *walk)
{
    walk->waits.entry_bytes = sizeof(struct wait);
    walk->visited = tam_os_map(visited_bytes());
    walk->failed = !walk->visited || tam_client_roots.incomplete;
    walk_from(walk, follow_roots);
    if (walk->defers_frames)
        walk_from(walk, follow_deferred_frames);
}

static void follow_finalizable(struct tam_walk *walk)
{
    follow_kept(walk);
    start_hold(walk, TAM_HOLD_FINALIZER_QUEUE);
    tam_finalizers_mark_roots(false);
    TAM_FOR_EACH_ENTRY (struct tam_finalizable, each, &tam_finalizables, false)
        follow(walk, each->entry.key, NULL, TAM_REACH_ANYWHERE);
}

void tam_walk_finalizable(struct tam_walk *walk)
{
    walk_from(walk, follow_finalizable);
}

void tam_walk_end(struct tam_walk *walk)
{
    if (walk->visited)
        tam_os_unmap(walk->visited, visited_bytes());
    tam_vector_free(&walk->steps);
    tam_vector_free(&walk->origins);
    tam_table_clear(&walk->waits);
}
