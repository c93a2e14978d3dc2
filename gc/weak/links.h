// Disappearing links: words that are set to zero when their target dies. Needs the collector lock.
#pragma once

#include "gc/heap/object.h"
#include "gc/os/table.h"

// The key is the word's address.
struct tam_link {
    struct tam_entry entry;
    const void *target;
};

// A short link is cleared before finalizers can bring its target back, a long one after.
extern TAM_HIDDEN struct tam_table tam_short_links;
extern TAM_HIDDEN struct tam_table tam_long_links;

// These return Boehm's result codes.
int tam_links_add(struct tam_table *links, void **link, const void *target);
int tam_links_move(struct tam_table *links, void **link, void **new_link);
bool tam_links_remove(struct tam_table *links, void **link);

// For tam_table_presettle.
bool tam_links_presettle(void *entry);
void tam_links_clear_dead(struct tam_table *links);
// Drops the links that were cleared, and those inside dead objects.
void tam_links_drop_unused(struct tam_table *links);
