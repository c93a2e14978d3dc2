// Takes the page faults of a growing heap on a spare processor, just ahead of allocation.
//
// Filling a huge page can take milliseconds where a hypervisor has to find the memory first. So
// where there are helpers, only they fault huge pages in, and the program uses small ones whenever
// it gets ahead of them.
#pragma once

#include "gc/os/base.h"

// The heap has just given out pages up to this one, and they will be used. Needs the heap lock.
void tam_prefault_after(size_t page);

// Starts the helpers, if the call above wanted them. No lock may be held.
void tam_prefault_start(void);

void tam_prefault_forget_in_child(void);
