#include "gc/mark/watch.h"

#include "gc/mark/mark.h"
#include "gc/os/table.h"

// The key is the object, and the tag its own shape.
struct wait {
    struct tam_entry entry;
    tam_watch_action *action;
    const void *first;
    const void *second;
};

static struct tam_table waits = {.entry_bytes = sizeof(struct wait)};

static void set_shape(const void *object, unsigned shape)
{
    tam_state_store(object, (tam_state_load(object) & TAM_PINNED) | shape);
}

unsigned tam_watch_true_shape(struct tam_object object)
{
    unsigned shape = tam_state_shape(object.state);
    if (shape != TAM_SHAPE_WATCHED)
        return shape;
    return ((struct tam_entry *)tam_table_find(&waits, (uintptr_t)object.begin))->tag;
}

void tam_watch(const void *address, tam_watch_action *action, const void *first, const void *second)
{
    if (tam_survives(address)) {
        action(first, second);
        return;
    }
    struct tam_object object = tam_object_at(address);
    if (!object.begin)
        return;
    unsigned shape = tam_watch_true_shape(object);
    struct wait *wait = tam_table_add(&waits, (uintptr_t)object.begin);
    if (!wait) {
        action(first, second); // Keeping too much is safe.
        return;
    }
    wait->entry.tag = shape;
    wait->action = action;
    wait->first = first;
    wait->second = second;
    set_shape(object.begin, TAM_SHAPE_WATCHED);
}

void tam_watch_fire(const void *object)
{
    for (struct wait *found; (found = tam_table_find(&waits, (uintptr_t)object));) {
        struct wait wait = *found;
        tam_table_remove(&waits, found);
        set_shape(object, wait.entry.tag);
        wait.action(wait.first, wait.second);
    }
}

void tam_watch_end(void)
{
    TAM_FOR_EACH_ENTRY (struct wait, wait, &waits, false)
        set_shape((const void *)wait->entry.key, wait->entry.tag);
    tam_table_clear(&waits);
}
