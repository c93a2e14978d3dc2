#include "gc/inspect/path.h"

#include "emutls/emutls.h"
#include "roots/threads/thread.h"

#include <stdio.h>

// More than the frames between an entry point and the collector's own stack.
#define QUERY_FRAMES_BYTES (4 * TAM_KIB)

// Keeps the lowest key whose value points into the first object.
static void note_key(long key, uintptr_t value, void *context)
{
    struct tam_path *path = context;
    struct tam_object object = tam_object_starting_at(path->hops.items[0].step.object);
    if (path->key < 0 && value - (uintptr_t)object.begin < object.bytes)
        path->key = key;
}

static void take_origin(struct tam_path *path, const struct tam_origin *origin)
{
    const struct tam_step *first = &path->hops.items[0].step;
    path->sort = origin->sort;
    path->thread_id = origin->thread_id;
    path->offset = (uintptr_t)first->slot - (uintptr_t)origin->base;
    path->key = -1;
    path->has_module = origin->module;
    if (origin->module)
        (void)snprintf(path->module, sizeof path->module, "%s", origin->module);
    if (origin->sort == TAM_ROOT_POOL)
        tam_emutls_describe(first->slot, &path->thread_id, &path->control, &path->offset);
    if (origin->sort == TAM_ROOT_KEY && origin->thread_id)
        tam_thread_visit_keys(tam_thread_by_id(origin->thread_id), note_key, path);
}

bool tam_path_take(struct tam_path *path, const struct tam_walk *walk)
{
    const struct tam_step *last = &walk->steps.items[walk->steps.count - 1];
    size_t length = 1;
    for (const struct tam_step *step = last; step->edge != TAM_EDGE_ROOT; length++)
        step = &walk->steps.items[step->from];
    if (!tam_vector_reserve(&path->hops, length))
        return false;
    path->hops.count = length;
    for (const struct tam_step *step = last;; step = &walk->steps.items[step->from]) {
        path->hops.items[--length] =
            (struct tam_hop){*step, tam_object_starting_at(step->object).bytes};
        if (length == 0)
            break;
    }
    take_origin(path, &walk->origins.items[path->hops.items[0].step.from]);
    return true;
}

static bool is_askers(const struct tam_path_query *query, const struct tam_origin *origin)
{
    return origin->thread_id == query->thread_id && tam_root_is_frames(origin->sort);
}

static enum tam_verdict judge(const struct tam_walk *walk, const struct tam_step *step)
{
    const struct tam_path_query *query = walk->context;
    bool wanted = step->object == query->object;
    if (step->edge == TAM_EDGE_ROOT && is_askers(query, &walk->origins.items[step->from]) &&
        (wanted || (uintptr_t)query->frames_end - (uintptr_t)step->slot - 1 < QUERY_FRAMES_BYTES))
        return TAM_IGNORE;
    return wanted ? TAM_FINISH : TAM_FOLLOW;
}

void tam_path_find(void *argument)
{
    struct tam_path_query *query = argument;
    query->object = tam_object_at(query->address).begin;
    query->answered = !query->object;
    if (query->answered)
        return;
    struct tam_walk walk = {.judge = judge, .context = query};
    tam_walk_run(&walk);
    query->answered = !walk.failed && (!walk.finished || tam_path_take(&query->path, &walk));
    tam_walk_end(&walk);
}
