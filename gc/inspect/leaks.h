// What a collection has to report: leaked objects, and debugging objects that were overwritten.
// Needs both locks, held from the first call to the second.
#pragma once

#include "gc/os/base.h"

// Between marking and sweeping. Unreachable objects are leaks if `finds_leaks`. Those that have to
// be reported survive the sweep.
void tam_leaks_gather(bool finds_leaks);

// After threads resume, as one of them may be reading our output, or hold a lock that the program's
// describing function needs. Frees the objects that were kept for this.
void tam_leaks_report(void);
