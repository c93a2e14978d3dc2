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

// Asks for huge pages, unless they have been slower to fill than small ones.
void tam_huge_prefer(size_t chunk, size_t end);
// Makes a withheld chunk resident, on a huge page if there is one. The lock must not be held.
void tam_huge_fill(size_t chunk);
