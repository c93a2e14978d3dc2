// What the kernel says of the address space. Needs the collector lock. Answers are cached until
// tam_mappings_forget, which must come before the lock is released.
#pragma once

#include "gc/os/memory.h"

enum tam_answer { TAM_NO, TAM_YES, TAM_UNKNOWN };

// Finds the first mapping that ends above the address. False if the kernel will not tell.
bool tam_mapping_above(const char *address, struct tam_mapping *found);

// Whether all of these whole pages belong to mappings. Touches none of them.
enum tam_answer tam_is_mapped(const char *begin, const char *end);

// Finds the first run of touched pages in [*begin, end) of anonymous memory, moves *begin to it and
// returns its end. If the kernel will not tell, all pages count as touched.
char *tam_next_touched_pages(char **begin, char *end);
// Whether the kernel will tell.
bool tam_touched_pages_are_known(void);

// Likewise for the guard pages that Linux can put inside a writable mapping. If the kernel will not
// tell, pages are tried.
char *tam_next_guard_pages(char **begin, char *end);

void tam_mappings_forget(void);
