// Emulated TLS: the runtime behind `clang -femulated-tls`, `ldc2 -emulated-tls` and the GCC ports
// without native TLS. Compiled code asks it for the address of each thread-local variable.
//
//   access.c     the compilers' entry points, and each thread's way to its table
//   variables.c  numbers variables at first use, and finds those whose module has gone
//   storage.c    each thread's table and values, in the pool
//   windows/     which variables are left to libgcc there
//
// What another runtime serves is found by roots/modules/foreign_tls.c.
//
// A first access may come from a collector callback while the world is stopped, so it never waits
// for a thread that can be stopped. All that frees values holds the collector lock, and so is
// never caught halfway by a collection or a fork.
#pragma once

#include "gc/os/base.h"

// Reclaims the variables of unloaded modules. Needs the collector lock and a frozen module list,
// with the world running.
void tam_emutls_before_collection(void);

// Our __emutls_get_address, under a name that no other runtime can take.
TAM_HIDDEN void *tam_emutls_get_address(void *control_object);

// One thread's copy of one variable, in the pool.
struct tam_emutls_value {
    uintptr_t begin;
    size_t bytes;
    const void *control; // The address of the variable's `__emutls_v.` symbol.
    int thread_id;
};

// Needs the world stopped, and takes no lock.
void tam_emutls_visit_values(void (*visit)(struct tam_emutls_value value, void *context),
                             void *context);
