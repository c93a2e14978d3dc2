// The collector's own threads are scheduled as the process is, which means as its main thread is,
// and not as whichever thread happens to start them.
#pragma once

#include "gc/os/base.h"

// Whether a thread that the caller starts would be scheduled otherwise.
bool tam_scheduling_differs(void);

// Gives the caller the process's policy, priority and processors. False if it may not have that
// priority, as when it has inherited a lower one and lacks the privilege to raise it.
bool tam_scheduling_adopt(void);
