// Which old pages the program has written since the last collection, as told by the kernel.
//
// A page's bit in TAM_BITMAP_GUARDED means that it is write-protected through userfaultfd. The
// kernel lifts the protection at the first write, without a signal and for system calls too.
// A young collection skips guarded pages and rescans all others, so not guarding is always safe.
// All of this needs the collector lock.
#pragma once

#include "gc/os/base.h"

// Sets tracking up if it is not. Returns false if the kernel does not allow it.
bool tam_dirty_available(void);

// Unguards the pages that have been written. If it returns false, nothing is known and the
// collection must be full. Threads are stopped.
bool tam_dirty_read(size_t *written_pages);

// After sweeping, with threads still stopped: guards the blocks that are worth it.
void tam_dirty_guard(void);

// Lifts all protection, which costs a fault per page written, until the next tam_dirty_guard.
void tam_dirty_unguard_all(void);

// A forked child inherits descriptors that still describe its parent.
void tam_dirty_forget_in_child(void);
