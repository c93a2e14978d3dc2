// The loaded modules' data segments and TLS, cached until the loader's counters change.
// All of it needs the collector lock, and all but tam_modules_invalidate needs tam_roots_enter.
#pragma once

#include "gc/os/vector.h"
#include "roots/modules/segments.h"

#include <link.h>

struct tam_tls_module {
    const char *name;
    size_t id;
    size_t bytes;
    // From the thread pointer to the block. It is the same in all threads only for static TLS.
    ptrdiff_t offset;
    // A thread's table knows this module only from this generation on.
    size_t generation;
};

typedef TAM_VECTOR(struct tam_tls_module) tam_tls_module_vector;
extern TAM_HIDDEN tam_tls_module_vector tam_tls_modules;

extern TAM_HIDDEN struct tam_code_range {
    uintptr_t begin;
    size_t bytes;
} tam_loader_code;

// Maps the lists, since the first collection may come when nothing more can be mapped.
void tam_modules_init(void);

// Needs the world running. False if some module cannot be seen.
bool tam_modules_refresh(void);
// Whether no module was loaded since. Safe with the world stopped.
bool tam_modules_unchanged(void);
void tam_modules_invalidate(void);
