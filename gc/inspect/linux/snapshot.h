// Writing the profile and the retention report while the program runs. No lock may be held.
//
// Nothing can run when a signal kills the process, short of a handler that the program would see.
// So instead the profile on disk is kept recent by checkpoints, which stop no thread.
#pragma once

#include "gc/os/base.h"

// Walks the heap, and writes both files. Returns whether that went well.
bool tam_snapshot_take(void);

// Writes the profile, if it has changed, from what the collections have found so far.
void tam_snapshot_checkpoint(void);
