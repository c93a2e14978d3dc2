// The kernel's list of this process's mappings. Safe while threads are stopped, and keeps errno.
#pragma once

#include "gc/os/memory.h"

// `name` is valid during the call, and may be cut short or empty. Returns whether to go on.
typedef bool tam_mapping_visitor(const struct tam_mapping *mapping, const char *name,
                                 void *context);

// Visits in order the mappings that end above `from`; with `only_shared`, just the shared ones, and
// only then with their names. Returns false if the kernel would not tell, perhaps after some
// visits. From Linux 6.11 it costs a system call for each visit; before, the whole list is
// formatted.
bool tam_os_visit_mappings(const void *from, bool only_shared, tam_mapping_visitor *visit,
                           void *context);
