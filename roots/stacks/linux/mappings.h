// What the kernel says of the address space. Only for the collecting thread, with the world
// stopped.
#pragma once

#include "gc/os/base.h"

struct tam_mapping {
    char *begin;
    char *end;
    bool anonymous; // So a page that was never touched holds zeros.
};

// Finds the first readable mapping that ends above the address.
struct tam_mapping tam_mapping_above(char *address);

// Finds the first run of touched pages in [*begin, end) of anonymous memory, moves *begin to it and
// returns its end. If the kernel will not tell, all pages count as touched.
char *tam_next_touched_pages(char **begin, char *end);

// Drops what the calls above have cached, before the world moves on.
void tam_mappings_forget(void);
