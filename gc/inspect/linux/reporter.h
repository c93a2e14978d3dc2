// The thread that takes snapshots, on request or on a timer, and makes checkpoints.
//
// A request is a signal sent to this one thread, which keeps it blocked and waits for it. So there
// is no handler, socket or descriptor, and the kernel decides who may ask: whoever could kill the
// process. The answer is the thread's name, which `tamis-run --snapshot` reads from /proc.
#pragma once

#include <signal.h>

// Linux never raises it, and programs have no use for it.
#define TAM_REQUEST_SIGNAL SIGSTKFLT

// The name is the prefix, one of the states, and the count of the requests that it has taken up.
#define TAM_REPORTER_PREFIX "tamis-"
#define TAM_REPORTER_BUSY "busy"
#define TAM_REPORTER_DONE "done"
#define TAM_REPORTER_FAILED "fail"
enum { TAM_REPORTER_COUNT_LIMIT = 10000 }; // It wraps, since a name has 15 bytes.

// Also in the child of a fork. No lock may be held.
void tam_reporter_start(void);
