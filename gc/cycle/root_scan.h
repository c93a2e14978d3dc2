// Feeds the roots to the marker. Needs the collector lock.
//
// Parked coroutine stacks and large static roots are read while the program runs, and a pause reads
// only what has changed of them: see roots/stacks/coroutine_changes.h and gc/cycle/large_roots.h.
#pragma once

#include "gc/cycle/report.h"
#include "gc/mark/marker.h"

// The program's callback for when marking has run out of work, or NULL.
extern TAM_HIDDEN GC_on_mark_stack_empty_proc tam_on_marking_drained;

// As a collection's marking begins.
void tam_root_scan_begin(bool young);

// In a pause: queues the roots, but for those that have an owner. Returns false if one could not be
// read. If `limit_ns` is 0, parked stacks and large roots are left to tam_root_scan_ahead.
bool tam_root_scan(struct tam_report *report, uint64_t limit_ns);
// Whether it has left out large roots that were new to it, for another round to protect and read.
bool tam_root_scan_has_put_off(void);

// Before a pause: protects the roots whose changes can be tracked. If `thrifty`, saving faults
// matters more than the length of the pause.
void tam_root_scan_begin_protecting(bool thrifty);
// Works at that until the deadline, and returns whether it is done. The heap must have been
// protected first, as gc/os/pinned.h requires.
bool tam_root_scan_protect(uint64_t deadline_ns);

// After a pause, while markers are idle: queues what the pause has left, until the deadline.
// Returns true, having queued nothing, if that is all that is worth doing before the next.
bool tam_root_scan_ahead(uint64_t deadline_ns);

// How long a collection in one pause would spend on roots that a concurrent one reads ahead.
uint64_t tam_root_scan_backlog_ns(bool young);

// In a pause: marks all that roots, owned ones included, and ephemerons lead to. False if it was
// cut short.
bool tam_root_scan_finish(void);

// Whether the program has a roots callback. Any thread may ask.
bool tam_root_scan_calls_program(void);

// For the program's roots callback and mark procedures. Does nothing outside a marking phase.
void tam_root_scan_client_range(const void *begin, const void *end, bool eagerly);

// For a collection whose start was announced but which cannot stop the threads. Calls the program's
// roots callback all the same, as that may release what its start callback took.
void tam_root_scan_skip(void);
