// Emulated variables and their numbers, which index every thread's table.
#pragma once

#include "emutls/registry.h"

// What a compiler emits for each variable. The layout is fixed by GCC and clang.
struct tam_emutls_control {
    size_t bytes;
    size_t alignment;
    uintptr_t key;       // Ours to use; 0 until the first access by any thread.
    const void *initial; // NULL for zeros.
};

// A key is a number combined with this. Other runtimes keep a small index in the same word, so if
// two share a variable, we recognise theirs, and they abort for want of a table this long.
#define TAM_EMUTLS_KEY_TAG ((uintptr_t)0x07A3150000000000)

// Outlives the control object, which goes when its module is unloaded.
struct tam_emutls_variable {
    struct tam_registry_entry entry;
    const struct tam_emutls_control *control; // NULL while the number is not in use.
    size_t bytes;
};

// Numbers the variable if this is its first use. Returns NULL if memory is exhausted.
const struct tam_emutls_variable *tam_emutls_variable_of(struct tam_emutls_control *control);

// Whether this runtime has numbered it, and is not just doing so.
bool tam_emutls_is_numbered(const struct tam_emutls_control *control);

const struct tam_emutls_variable *tam_emutls_variable_at(size_t number);

// Frees the values and numbers of variables that no longer exist. Returns false if some must wait
// for another call. Needs the collector lock, with the world running.
bool tam_emutls_reclaim_variables(void);
