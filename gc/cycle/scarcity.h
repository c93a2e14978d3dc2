// Brings a collection forward when what finalizers release may run out first: descriptors, or
// memory outside the heap. Needs the collector lock.
#pragma once

#include "gc/os/base.h"

// GC_set_allocd_bytes_per_finalizer. Atomic.
extern TAM_HIDDEN size_t tam_bytes_per_finalizer;

// Counts a new finalizer. If it is time to look for dead ones, the thread's next allocation will.
void tam_scarcity_note_finalizer(void);
// Likewise for objects from GC_finalized_malloc, which come in batches.
void tam_scarcity_note_finalized_objects(size_t count);
void tam_scarcity_forget_finalizer(void);
void tam_scarcity_note_collection(void);
