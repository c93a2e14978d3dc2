// Feeds the roots to the marker. Threads are stopped and a marking phase has begun.
#pragma once

#include "gc/cycle/report.h"
#include "gc/mark/marker.h"

// Marks all that roots and ephemerons lead to. Returns false if some root could not be read or the
// phase was abandoned.
bool tam_root_scan(struct tam_report *report);

// For the program's roots callback and mark procedures. Does nothing outside a marking phase.
void tam_root_scan_client_range(const void *begin, const void *end, bool eagerly);

// For a collection whose start was announced but which cannot stop the threads. Calls the program's
// roots callback all the same, as that may release what its start callback took.
void tam_root_scan_skip(void);
