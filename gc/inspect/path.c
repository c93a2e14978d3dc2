#include "gc/inspect/path.h"

#include "gc/inspect/sort.h"
#include "roots/threads/thread.h"

#include <stdio.h>

// More than the frames between an entry point and the collector's own stack.
#define QUERY_FRAMES_BYTES (4 * TAM_KIB)

struct key_search {
    struct tam_object object;
    long key;
};

// Keeps the lowest key whose value points into the object.
static void note_key(long key, uintptr_t value, void *context)
{
    struct key_search *search = context;
    if (search->key < 0 && value - (uintptr_t)search->object.begin < search->object.bytes)
        search->key = key;
}

// One that there is no room for passes as a plain block of the pool.
static void list_value(struct tam_emutls_value value, void *emulated)
{
    (void)tam_vector_push(&((struct tam_emulated_values *)emulated)->values, value);
}

static void name_if_emulated(struct tam_holder *holder, struct tam_emulated_values *emulated)
{
    if (!emulated->is_listed) {
        tam_emutls_visit_values(list_value, emulated);
        tam_sort_by(&emulated->values, begin);
        emulated->is_listed = true;
    }
    uintptr_t slot = (uintptr_t)holder->slot;
    size_t count = tam_count_up_to(&emulated->values, begin, slot);
    const struct tam_emutls_value *value = count ? &emulated->values.items[count - 1] : NULL;
    if (!value || slot - value->begin >= value->bytes)
        return;
    holder->thread_id = value->thread_id;
    holder->control = value->control;
    holder->offset = slot - value->begin;
}

void tam_holder_take(struct tam_holder *holder, const struct tam_walk *walk,
                     const struct tam_step *first, struct tam_emulated_values *emulated)
{
    const struct tam_origin *origin = &walk->origins.items[first->from];
    holder->sort = origin->sort;
    holder->thread_id = origin->thread_id;
    holder->slot = first->slot;
    holder->control = NULL;
    holder->offset = (uintptr_t)first->slot - (uintptr_t)origin->base;
    holder->has_module = origin->module;
    if (origin->module)
        (void)snprintf(holder->module, sizeof holder->module, "%s", origin->module);
    if (origin->sort == TAM_ROOT_POOL)
        name_if_emulated(holder, emulated);
    struct key_search search = {tam_object_starting_at(first->object), -1};
    if (origin->sort == TAM_ROOT_KEY && origin->thread_id)
        tam_thread_visit_keys(tam_thread_by_id(origin->thread_id), note_key, &search);
    holder->key = search.key;
}

bool tam_path_take(struct tam_path *path, const struct tam_walk *walk, const struct tam_step *last)
{
    size_t length = 1;
    for (const struct tam_step *step = last; step->edge != TAM_EDGE_ROOT; length++)
        step = &walk->steps.items[step->from];
    if (!tam_vector_reserve(&path->hops, length))
        return false;
    path->hops.count = length;
    for (const struct tam_step *step = last;; step = &walk->steps.items[step->from]) {
        path->hops.items[--length] =
            (struct tam_hop){.step = *step, .bytes = tam_object_starting_at(step->object).bytes};
        if (length == 0)
            break;
    }
    struct tam_emulated_values emulated = {0};
    tam_holder_take(&path->holder, walk, &path->hops.items[0].step, &emulated);
    tam_vector_free(&emulated.values);
    tam_path_fold(path);
    return !path->lines.failed;
}

void tam_path_free(struct tam_path *path)
{
    tam_vector_free(&path->hops);
    tam_vector_free(&path->lines.bytes);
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
    query->answered = !walk.failed &&
                      (!walk.finished ||
                       tam_path_take(&query->path, &walk, &walk.steps.items[walk.steps.count - 1]));
    tam_walk_end(&walk);
}
