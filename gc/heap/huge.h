// Which parts of the heap ask for huge pages. Needs the heap lock, except where noted.
//
// A huge page saves faults and misses, but is paid for in full at the first touch, and the kernel
// fills one up again behind any page that is in use. So the heap asks for them only where it
// expects all of the memory to be used.
#pragma once

#include "gc/heap/pages.h"

// These pages have just been mapped, or given back.
void tam_huge_note_mapped(size_t page, size_t end);
void tam_huge_note_released(size_t page, size_t end);
// These have been taken for a large object, and not yet touched.
void tam_huge_note_large(struct tam_grant grant);

// For a heap of 32 MiB or more, whose oldest objects would otherwise stay on small pages. Takes
// milliseconds, and no lock.
void tam_huge_collapse_oldest(void);
