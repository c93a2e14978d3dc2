// tamis-run --snapshot: the asking side of gc/inspect/linux/reporter.h.
#pragma once

#include <stdbool.h>

// Has a process write its profile and its retention report, and waits until it has. Says how that
// went, and returns whether it went well.
bool request_snapshot(int process);
