#include "emutls/storage.h"

#include "emutls/emutls.h"
#include "gc/heap/pool.h"
#include "gc/os/system.h"

#include <string.h>

enum {
    LARGEST_PACKED = 256, // Size plus alignment.
    SMALLEST_SEGMENT = 512,
    LARGEST_SEGMENT = 16 * 1024,
    SMALLEST_TABLE = 16,
};

#define PATIENCE_NS (10 * TAM_NS_PER_MS)

// Values follow the header, so one that starts a pool block is known to have it to itself.
struct tam_emutls_segment {
    size_t users; // Its values, and the thread while it is filling it.
};

static struct tam_registry threads = {.record_bytes = sizeof(struct tam_emutls_storage)};

static void leave_segment(struct tam_emutls_storage *storage, struct tam_emutls_segment *segment)
{
    if (segment && --segment->users == 0) {
        storage->segment_bytes -= tam_pool_size(segment);
        tam_pool_free(segment);
    }
}

// Segments grow by an eighth of the total, which bounds both their number and the unused rest.
static bool start_segment(struct tam_emutls_storage *storage)
{
    size_t bytes = tam_min(tam_max(storage->segment_bytes / 8, SMALLEST_SEGMENT), LARGEST_SEGMENT);
    struct tam_emutls_segment *segment =
        tam_pool_alloc(TAM_POOL_SCANNED, bytes, TAM_POOL_ALIGNMENT);
    if (!segment)
        return false;
    bytes = tam_pool_size(segment);
    segment->users = 1;
    storage->segment_bytes += bytes;
    storage->begin = (uintptr_t)(segment + 1);
    storage->end = (uintptr_t)segment + bytes;
    leave_segment(storage, __atomic_exchange_n(&storage->segment, segment, __ATOMIC_ACQ_REL));
    return true;
}

// Segments fill downwards. Upwards, values would keep step with their entries in the table, and a
// processor can delay a load that has the same place in its page as an earlier store.
static void *allocate_value(struct tam_emutls_storage *storage, size_t bytes, size_t alignment)
{
    if (bytes > LARGEST_PACKED || bytes + alignment > LARGEST_PACKED)
        return tam_pool_alloc(TAM_POOL_SCANNED, bytes, alignment);
    if (storage->end - storage->begin < bytes + alignment - 1 && !start_segment(storage))
        return NULL;
    uintptr_t value = storage->end = tam_align_down(storage->end - bytes, alignment);
    storage->segment->users++;
    return (void *)value;
}

static void drop_value(struct tam_emutls_storage *storage,
                       const struct tam_emutls_variable *variable)
{
    size_t number = variable->entry.number;
    void *value = number < storage->table.count ? storage->table.values[number] : NULL;
    if (!value)
        return;
    storage->table.values[number] = NULL;
    void *block = tam_pool_base(value);
    if (block == value) {
        tam_pool_free(block);
    } else {
        memset(value, 0, variable->bytes);
        leave_segment(storage, block);
    }
}

// A collection or a fork may find a table at any step of this, and it is usable at each.
static void set_table(struct tam_emutls_table *table, void **values, size_t count)
{
    __atomic_store_n(&table->values, values, __ATOMIC_RELEASE);
    __atomic_store_n(&table->count, count, __ATOMIC_RELEASE);
}

static bool grow_table(struct tam_emutls_storage *storage, size_t number,
                       struct tam_emutls_table *copy)
{
    struct tam_emutls_table old = storage->table;
    size_t count = tam_max(tam_max(number + 1, old.count + old.count / 8), SMALLEST_TABLE);
    void **values = tam_pool_alloc(TAM_POOL_UNSCANNED, count * sizeof *values, sizeof *values);
    if (!values)
        return false;
    count = tam_pool_size(values) / sizeof *values;
    if (old.values)
        memcpy(values, old.values, old.count * sizeof *values);
    set_table(&storage->table, values, count);
    set_table(copy, values, count);
    if (old.values)
        tam_pool_free(old.values);
    return true;
}

void *tam_emutls_value_of(struct tam_emutls_storage *storage,
                          const struct tam_emutls_variable *variable,
                          const struct tam_emutls_control *control, struct tam_emutls_table *copy)
{
    size_t number = variable->entry.number;
    void *value = NULL;
    tam_lock(&storage->lock);
    if (number < storage->table.count || grow_table(storage, number, copy)) {
        value = storage->table.values[number];
        if (!value) {
            value = allocate_value(storage, variable->bytes, tam_max(control->alignment, 1));
            if (value && control->initial)
                memcpy(value, control->initial, control->bytes);
            __atomic_store_n(&storage->table.values[number], value, __ATOMIC_RELEASE);
        }
    }
    tam_unlock(&storage->lock);
    return value;
}

static struct tam_emutls_storage *storage_of(struct tam_thread_hook *hook)
{
    return (void *)((char *)hook - offsetof(struct tam_emutls_storage, hook));
}

static void drop_all_values(struct tam_thread_hook *hook)
{
    struct tam_emutls_storage *storage = storage_of(hook);
    for (size_t number = 0; number < storage->table.count; number++)
        if (storage->table.values[number])
            drop_value(storage, tam_emutls_variable_at(number));
}

static void release_storage(struct tam_thread_hook *hook)
{
    struct tam_emutls_storage *storage = storage_of(hook);
    drop_all_values(hook);
    leave_segment(storage, storage->segment);
    if (storage->table.values)
        tam_pool_free(storage->table.values);
    *storage = (struct tam_emutls_storage){.entry = storage->entry};
    tam_registry_give(&threads, &storage->entry);
}

struct tam_emutls_storage *tam_emutls_storage_new(void)
{
    struct tam_emutls_storage *storage = tam_registry_take(&threads);
    if (!storage)
        return NULL;
    storage->hook.on_death = release_storage;
    storage->hook.drop_roots = drop_all_values;
    __atomic_store_n(&storage->thread_id, tam_os_thread_id(), __ATOMIC_RELEASE);
    return tam_thread_add_hook(&storage->hook) ? storage : NULL;
}

// The wait is short because a thread may be suspended, or lost in a fork, with its lock taken.
bool tam_emutls_drop_values(struct tam_emutls_variable *const *variables, size_t count)
{
    bool complete = true;
    for (size_t i = 0; i < tam_registry_count(&threads); i++) {
        struct tam_emutls_storage *storage = tam_registry_at(&threads, i);
        if (!__atomic_load_n(&storage->thread_id, __ATOMIC_ACQUIRE))
            continue;
        if (!tam_lock_within(&storage->lock, PATIENCE_NS)) {
            complete = false;
            continue;
        }
        for (size_t dead = 0; dead < count; dead++)
            drop_value(storage, variables[dead]);
        tam_unlock(&storage->lock);
    }
    return complete;
}

void tam_emutls_visit_values(void (*visit)(struct tam_emutls_value value, void *context),
                             void *context)
{
    for (size_t i = 0; i < tam_registry_count(&threads); i++) {
        const struct tam_emutls_storage *storage = tam_registry_at(&threads, i);
        for (size_t number = 0; number < storage->table.count; number++) {
            uintptr_t value = (uintptr_t)storage->table.values[number];
            const struct tam_emutls_variable *variable =
                value ? tam_emutls_variable_at(number) : NULL;
            if (variable)
                visit((struct tam_emutls_value){value, variable->bytes, variable->control,
                                                storage->thread_id},
                      context);
        }
    }
}
