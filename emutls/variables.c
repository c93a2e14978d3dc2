// Nobody tells us when a module is unloaded, and a JIT's control objects are in no module at all.
// So a variable exists for as long as its control object can be read and still holds its key.
#include "emutls/variables.h"

#include "emutls/storage.h"
#include "gc/os/message.h"
#include "gc/os/vector.h"
#include "roots/stacks/peek.h"

enum { LEAST_CREDIT = 16, BYTES_PER_CREDIT = 1024 };

static struct tam_registry variables = {.record_bytes = sizeof(struct tam_emutls_variable)};

// New variables spend this, and a search for dead ones renews it in proportion to its cost. So
// load cycles stay bounded even in a program that never collects.
static int64_t credit = LEAST_CREDIT;

const struct tam_emutls_variable *tam_emutls_variable_at(size_t number)
{
    return tam_registry_at(&variables, number);
}

static uintptr_t key_of(const struct tam_emutls_variable *variable)
{
    return variable->entry.number ^ TAM_EMUTLS_KEY_TAG;
}

bool tam_emutls_is_numbered(const struct tam_emutls_control *control)
{
    size_t number = __atomic_load_n(&control->key, __ATOMIC_ACQUIRE) ^ TAM_EMUTLS_KEY_TAG;
    return number < tam_registry_count(&variables) &&
           __atomic_load_n(&tam_emutls_variable_at(number)->control, __ATOMIC_ACQUIRE) == control;
}

static bool has_gone(const struct tam_emutls_variable *variable)
{
    const struct tam_emutls_control *control =
        __atomic_load_n(&variable->control, __ATOMIC_ACQUIRE);
    if (!control)
        return false;
    uintptr_t key;
    return !tam_peek(&key, &control->key, sizeof key) || key != key_of(variable);
}

bool tam_emutls_reclaim_variables(void)
{
    TAM_VECTOR(struct tam_emutls_variable *) dead = {0};
    bool complete = true;
    size_t count = tam_registry_count(&variables);
    int64_t living = 0;
    tam_peek_begin_series();
    for (size_t number = 0; number < count; number++) {
        struct tam_emutls_variable *variable = tam_registry_at(&variables, number);
        if (has_gone(variable))
            complete &= tam_vector_push(&dead, variable);
        else
            living += __atomic_load_n(&variable->control, __ATOMIC_RELAXED) != NULL;
    }
    tam_peek_end_series();
    // A number is reused only once it is in no thread's table.
    if (dead.count && !tam_emutls_drop_values(dead.items, dead.count)) {
        complete = false;
        dead.count = 0;
    }
    while (dead.count) {
        struct tam_emutls_variable *variable = dead.items[--dead.count];
        __atomic_store_n(&variable->control, NULL, __ATOMIC_RELAXED);
        tam_registry_give(&variables, &variable->entry);
    }
    tam_vector_free(&dead);
    __atomic_store_n(&credit, LEAST_CREDIT + living, __ATOMIC_RELAXED);
    return complete;
}

static void spend_credit(size_t bytes)
{
    if (__atomic_sub_fetch(&credit, 1 + bytes / BYTES_PER_CREDIT, __ATOMIC_RELAXED) < 0 &&
        tam_try_lock(&tam_collector_lock)) {
        tam_emutls_reclaim_variables();
        tam_unlock(&tam_collector_lock);
    }
}

const struct tam_emutls_variable *tam_emutls_variable_of(struct tam_emutls_control *control)
{
    uintptr_t key = __atomic_load_n(&control->key, __ATOMIC_ACQUIRE);
    if (key == 0) {
        spend_credit(control->bytes);
        struct tam_emutls_variable *fresh = tam_registry_take(&variables);
        if (!fresh)
            return NULL;
        fresh->bytes = tam_max(control->bytes, 1);
        if (__atomic_compare_exchange_n(&control->key, &key, key_of(fresh), false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
            // Only now, or it would look dead.
            __atomic_store_n(&fresh->control, control, __ATOMIC_RELEASE);
            return fresh;
        }
        tam_registry_give(&variables, &fresh->entry);
    }
    size_t number = key ^ TAM_EMUTLS_KEY_TAG;
    if (number < tam_registry_count(&variables)) {
        const struct tam_emutls_variable *variable = tam_emutls_variable_at(number);
        const struct tam_emutls_control *owner =
            __atomic_load_n(&variable->control, __ATOMIC_ACQUIRE);
        if (!owner || owner == control)
            return variable;
    }
    tam_fatal("an emulated thread-local variable (control object %p) is in use by another "
              "emulated-TLS runtime; link every module that uses it against the same Tamis",
              (void *)control);
}
