// Fibers, which Windows does not list. For a visit, after its survey.
//
// A parked fiber has a stack that no thread is on, and a record in the process's heap with its
// registers, its parameter and its FLS values. The record also holds the bounds of the stack, and
// is found by searching private memory for those. A record that has been freed may be found too.
#pragma once

#include "roots/report.h"
#include "roots/threads/thread.h"

// The parameter of the fiber that a thread is running, if it is running one.
void tam_fiber_report_running(const struct tam_visit *visit, const struct tam_thread *thread);

// Reports the records in regions of one size or the other, and notes each one's stack pointer in
// the survey's entry for its stack. The system's heaps keep small blocks in small regions.
void tam_fibers_report_records(const struct tam_visit *visit, bool in_large_regions);
