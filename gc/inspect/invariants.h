// The heap's invariants, as code.
#pragma once

#include "gc/cycle/report.h"

// Aborts unless the states, page table, bitmaps, lists and counters agree. Threads are stopped,
// and a sweep has just returned `live`.
void tam_invariants_check(const struct tam_report *report);
