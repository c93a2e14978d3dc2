// Takes the page faults of a growing heap on a spare processor, just ahead of allocation.
#pragma once

#include "gc/os/base.h"

// The heap has grown into fresh memory at this page, and is expected to grow by `expected_bytes`
// more. Needs the heap lock.
void tam_prefault_after(size_t page, size_t expected_bytes);

// Starts the thread, if the call above found it missing. No lock may be held.
void tam_prefault_start(void);

void tam_prefault_forget_in_child(void);
