// One thread's emulated TLS: a table by variable number, and the values that it points to.
//
// Small values are packed into segments of the scanned pool; others have a block each. The table
// is not scanned. Everything stays until the thread is really gone, so destructors of any kind
// find their variables intact.
#pragma once

#include "emutls/variables.h"
#include "gc/os/lock.h"
#include "roots/threads/lifetime.h"

struct tam_emutls_table {
    size_t count;
    void **values; // NULL where the thread has not used the variable.
};

struct tam_emutls_storage {
    struct tam_registry_entry entry;
    struct tam_thread_hook hook;
    int thread_id; // 0 while the record is not in use.
    // Taken by the thread to add a value, and by the holder of the collector lock to remove one.
    // Neither keeps the other waiting for long: see tam_emutls_drop_values.
    struct tam_lock lock;
    struct tam_emutls_table table;
    struct tam_emutls_segment *segment; // The one being filled, free from `begin` to `end`.
    uintptr_t begin;
    uintptr_t end;
    size_t segment_bytes; // Of all segments together.
};

// Makes storage for the calling thread. Returns NULL if memory is exhausted.
struct tam_emutls_storage *tam_emutls_storage_new(void);

// Returns the calling thread's value of a variable, created if need be, and updates the thread's
// own copy of its table. Returns NULL if memory is exhausted.
void *tam_emutls_value_of(struct tam_emutls_storage *storage,
                          const struct tam_emutls_variable *variable,
                          const struct tam_emutls_control *control, struct tam_emutls_table *copy);

// Frees every thread's values of these variables. Returns false if a thread was held up in a first
// access and has kept its values. Needs the collector lock.
bool tam_emutls_drop_values(struct tam_emutls_variable *const *variables, size_t count);
