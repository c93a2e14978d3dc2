// Putting pages to use and taking them out of it: their entries and bits. Needs the heap lock.
#pragma once

#include "gc/heap/object.h"

// Enters pages that were just taken, as pages of cells or as one large object.
void tam_tenancy_open(size_t page, size_t pages, unsigned kind, enum tam_page_use use);
// Adds pages that were just taken to the end of the large object that starts at `first`.
void tam_tenancy_extend(size_t first, size_t pages);
// Frees pages whose states are all free.
void tam_tenancy_close(size_t page, size_t pages);

// While a thread owns pages, no sweep offers or frees them.
void tam_tenancy_own(size_t page, size_t pages);
void tam_tenancy_disown(size_t page, size_t pages);
