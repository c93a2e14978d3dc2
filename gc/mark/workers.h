// The helper threads that mark beside the leader.
//
// A second thread makes libc's malloc and stdio take locks for good, so helpers start only once
// marking takes long enough to gain from them. They leave when they have been idle for a while.
#pragma once

#include "gc/os/base.h"

enum { TAM_MAX_MARKERS = 64 };

// The leader included. 0 leaves the choice to the collector.
void tam_workers_set_count(size_t markers);
size_t tam_workers_count(void);

// Starts any helpers that are missing. No lock may be held.
void tam_workers_start(void);
// False if the program has asked for one marker, and so for no thread of the collector's.
bool tam_workers_may_start_threads(void);

// A program that has no threads may have mark procedures that are not ready for any, so these run
// only on the leader until it has asked for threads, as in Boehm.
void tam_mark_allow_parallel_procs(void);
bool tam_mark_procs_may_run_in_parallel(void);

void tam_workers_forget_in_child(void);
