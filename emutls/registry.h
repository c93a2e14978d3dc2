// Numbered records that never move, with small numbers reused. No operation waits for a thread.
#pragma once

#include "gc/os/base.h"

// The first member of every record.
struct tam_registry_entry {
    uint32_t number;
    uint32_t next_free; // Plus one.
};

// Declare one as `struct tam_registry registry = {.record_bytes = sizeof(record)}`.
struct tam_registry {
    size_t record_bytes;
    uint32_t count;
    // The first free number plus one. The upper half counts changes, so that a thread that was
    // held up cannot mistake a list that has changed for the one it read.
    uint64_t free_list;
    char *pages[26]; // Each is twice as long as the one before.
};

// Returns a record, zeroed if it is new and as it was left if not. NULL if memory is exhausted.
void *tam_registry_take(struct tam_registry *registry);
void tam_registry_give(struct tam_registry *registry, struct tam_registry_entry *entry);

// Every number below the count has a record, taken or not.
uint32_t tam_registry_count(const struct tam_registry *registry);
void *tam_registry_at(const struct tam_registry *registry, size_t number);
