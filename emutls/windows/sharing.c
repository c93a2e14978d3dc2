// Windows binds each module to a runtime of its own choosing, and modules may share a variable, as
// a program and libstdc++ do for std::call_once. Two runtimes cannot number one variable, and
// libgcc's knows nothing of ours. So Tamis passes on the accesses to any variable that libgcc may
// meet:
//
//   - one that is defined in a module which imports another runtime;
//   - one that its module exports, if libgcc's DLL is loaded.
//
// The answer is the same for every thread and at any time. Such variables are roots all the same:
// see roots/modules/foreign_tls.h.
#include "emutls/access.h"

#include "emutls/emutls.h"
#include "roots/modules/windows/image.h"

#define ENTRY_POINT "__emutls_get_address"

enum { REMEMBERED = 1024, PROBES = 8 };

typedef void *runtime(void *control);

static runtime *libgcc; // NULL if its DLL was not there when Tamis was loaded.

// Control objects that are known to be libgcc's, as an open hash table. Atomic.
static const void *passed_on[REMEMBERED];

// At load, since a first access may come when the loader's lock cannot be had.
__attribute__((constructor(101))) static void find_libgcc(void)
{
    HMODULE module;
    if (GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN, "libgcc_s_seh-1.dll", &module))
        libgcc = (runtime *)(void (*)(void))GetProcAddress(module, ENTRY_POINT);
}

// Where the control object is in the table, or else where it should go.
static const void **entry_for(const void *control)
{
    size_t first = (uintptr_t)control / sizeof(struct tam_emutls_control);
    for (size_t i = 0;; i++) {
        const void **entry = &passed_on[(first + i) % REMEMBERED];
        const void *found = __atomic_load_n(entry, __ATOMIC_RELAXED);
        if (found == control || !found || i == PROBES)
            return entry;
    }
}

// NULL if the variable is ours to serve.
static TAM_NOINLINE runtime *other_runtime_for(const void *control)
{
    TAM_KEEP_LAST_ERROR();
    const char *module = tam_image_at(control);
    if (!module)
        return NULL;
    runtime *imported = (runtime *)tam_image_import(module, ENTRY_POINT);
    if (imported && imported != tam_emutls_get_address)
        return imported;
    return tam_image_exports(module, control) ? libgcc : NULL;
}

void *tam_emutls_miss(struct tam_emutls_control *control)
{
    uintptr_t key = __atomic_load_n(&control->key, __ATOMIC_RELAXED);
    const void **entry = entry_for(control);
    // Without a key it may be a new variable, at the address of one that was unloaded.
    if (key && key < TAM_EMUTLS_KEY_TAG && __atomic_load_n(entry, __ATOMIC_RELAXED) == control)
        return libgcc(control);
    runtime *other = tam_emutls_is_numbered(control) ? NULL : other_runtime_for(control);
    if (!other)
        return tam_emutls_first_access(control);
    if (other == libgcc)
        __atomic_store_n(entry, control, __ATOMIC_RELAXED);
    return other(control);
}
