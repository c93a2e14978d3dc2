// Feeds the roots to the marker. Threads are stopped and markers are in a pause.
#pragma once

#include "gc/cycle/report.h"
#include "gc/mark/marker.h"

// Queues the roots, but for those that have an owner. Returns false if one could not be read.
bool tam_root_scan(struct tam_report *report);

// Marks all that roots, owned ones included, and ephemerons lead to. False if it was cut short.
bool tam_root_scan_finish(void);

// Whether the program has a roots callback. Any thread may ask.
bool tam_root_scan_calls_program(void);

// For the program's roots callback and mark procedures. Does nothing outside a marking phase.
void tam_root_scan_client_range(const void *begin, const void *end, bool eagerly);

// For a collection whose start was announced but which cannot stop the threads. Calls the program's
// roots callback all the same, as that may release what its start callback took.
void tam_root_scan_skip(void);
