// How the program uses the large objects that it asks for. Needs the heap lock.
//
// They may be meant to stay mostly untouched, so fresh pages cost nothing until they are used. But
// for an object that is used in full, that is the slowest way to get memory. So some are left to
// fault page by page as a probe, and the process's growth meanwhile decides for those that follow.
#pragma once

#include "gc/heap/pages.h"

// These pages have been taken for a large object, and not yet touched. `is_cleared` if the program
// may read them before it writes. Returns how many of the first should be made resident at once.
size_t tam_density_note(struct tam_grant grant, bool is_cleared);

// Whether the program has been using most of its large objects.
bool tam_density_is_high(void);
