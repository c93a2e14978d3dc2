#include "emutls/access.h"

#include "emutls/emutls.h"
#include "emutls/storage.h"
#include "gc/os/message.h"
#include "gc/os/system.h"

static TAM_HOT_THREAD_LOCAL struct {
    struct tam_emutls_table table; // A copy of the storage's, one load closer.
    struct tam_emutls_storage *storage;
    bool in_first_access;
} state_of_thread;
#define self TAM_OWN(state_of_thread)

void *tam_emutls_first_access(struct tam_emutls_control *control)
{
    if (self.in_first_access)
        tam_fatal("a signal handler's first use of an emulated thread-local variable (control "
                  "object %p) interrupted that of another; use it once before the signal can come",
                  (void *)control);
    self.in_first_access = true;
    tam_compiler_barrier();

    if (!self.storage)
        self.storage = tam_emutls_storage_new();
    const struct tam_emutls_variable *variable = tam_emutls_variable_of(control);
    void *value = NULL;
    if (self.storage && variable)
        value = tam_emutls_value_of(self.storage, variable, control, &self.table);
    if (!value)
        tam_fatal("out of memory for an emulated thread-local variable of %zu bytes",
                  control->bytes);

    tam_compiler_barrier();
    self.in_first_access = false;
    return value;
}

#pragma GCC visibility push(default)

// Within the library, the compilers' name may stand for another function: see gc/os/windows.
void *get_address(void *control_object) __asm__("__emutls_get_address");

// A key of 0, or another runtime's, gives a number beyond any table. The key needs no ordering:
// it leads only to this thread's own values, through an address that depends on it.
__attribute__((aligned(64))) void *get_address(void *control_object)
{
    struct tam_emutls_control *control = control_object;
    size_t number = __atomic_load_n(&control->key, __ATOMIC_RELAXED) ^ TAM_EMUTLS_KEY_TAG;
    if (tam_likely(number < self.table.count)) {
        void *value = self.table.values[number];
        if (tam_likely(value))
            return value;
    }
    return tam_emutls_miss(control);
}

// GCC calls this from a constructor for each definition of a common variable.
void __emutls_register_common(void *control_object, size_t bytes, size_t alignment, void *initial)
{
    struct tam_emutls_control *control = control_object;
    if (bytes > control->bytes) {
        if (__atomic_load_n(&control->key, __ATOMIC_RELAXED))
            tam_fatal("a common emulated thread-local variable (control object %p) grows from %zu "
                      "to %zu bytes while in use",
                      control_object, control->bytes, bytes);
        control->bytes = bytes;
        control->initial = NULL;
    }
    control->alignment = tam_max(control->alignment, alignment);
    if (initial && bytes == control->bytes)
        control->initial = initial;
}

#pragma GCC visibility pop

__typeof__(get_address) tam_emutls_get_address __attribute__((alias("__emutls_get_address")));

void tam_emutls_note_thread_id(void)
{
    if (self.storage)
        self.storage->thread_id = tam_os_thread_id();
}
