// Things other than the heap's own size that can run out before the next collection is due: a
// control group's memory, and whatever finalizers are there to release. Needs the collector lock.
#pragma once

#include "gc/os/base.h"

// GC_set_allocd_bytes_per_finalizer. Atomic.
extern TAM_HIDDEN size_t tam_bytes_per_finalizer;

// Reads the group's figures again, unless it has just done so. `bytes` is what the heap has now.
void tam_scarcity_ask_control_group(size_t bytes);
// SIZE_MAX if there is none.
size_t tam_scarcity_memory_ceiling(void);

// Counts a new finalizer. If it is time to look for dead ones, the thread's next allocation will.
void tam_scarcity_note_finalizer(void);
// Likewise for objects from GC_finalized_malloc, which come in batches.
void tam_scarcity_note_finalized_objects(size_t count);
void tam_scarcity_forget_finalizer(void);
void tam_scarcity_note_collection(void);
