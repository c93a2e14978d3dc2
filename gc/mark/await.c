#include "gc/mark/await.h"

#include "gc/mark/descriptor.h"
#include "gc/mark/mark.h"
#include "gc/os/table.h"

// The key is the object, and the tag its own sort.
struct wait {
    struct tam_entry entry;
    tam_await_action *action;
    const void *first;
    const void *second;
};

static struct tam_table waits = {.entry_bytes = sizeof(struct wait)};

static void set_sort(const void *object, unsigned sort)
{
    tam_state_store(object, tam_state_with_sort(tam_state_load(object), sort));
}

unsigned tam_await_true_sort(struct tam_object object)
{
    unsigned sort = tam_state_sort(object.state);
    if (sort != TAM_SORT_AWAITED)
        return sort;
    return ((struct tam_entry *)tam_table_find(&waits, (uintptr_t)object.begin))->tag;
}

void tam_await(const void *address, tam_await_action *action, const void *first, const void *second)
{
    tam_assert(tam_marking_in_pause);
    if (tam_survives(address)) {
        action(first, second);
        return;
    }
    struct tam_object object = tam_object_at(address);
    if (!object.begin)
        return;
    unsigned sort = tam_await_true_sort(object);
    struct wait *wait = tam_table_add(&waits, (uintptr_t)object.begin);
    if (!wait) {
        action(first, second); // Keeping too much is safe.
        return;
    }
    wait->entry.tag = sort;
    wait->action = action;
    wait->first = first;
    wait->second = second;
    set_sort(object.begin, TAM_SORT_AWAITED);
}

static void mark_range(const void *begin, const void *end)
{
    tam_mark_span(tam_leader, tam_span_between(begin, end, TAM_REACH_ANYWHERE));
}

void tam_await_owned_range(const void *owner, const void *begin, const void *end)
{
    tam_await(owner, mark_range, begin, end);
}

void tam_await_mark_owned_ranges(struct tam_object owner)
{
    for (struct wait *wait = tam_table_find(&waits, (uintptr_t)owner.begin); wait;
         wait = tam_table_find_older(&waits, wait))
        if (wait->action == mark_range)
            mark_range(wait->first, wait->second);
}

void tam_await_resolve(const void *object)
{
    for (struct wait *found; (found = tam_table_find(&waits, (uintptr_t)object));) {
        struct wait wait = *found;
        tam_table_remove(&waits, found);
        set_sort(object, wait.entry.tag);
        wait.action(wait.first, wait.second);
    }
}

void tam_await_end(void)
{
    TAM_FOR_EACH_ENTRY (struct wait, wait, &waits, false)
        set_sort((const void *)wait->entry.key, wait->entry.tag);
    tam_table_clear(&waits);
}
