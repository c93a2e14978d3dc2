// Memory that the kernel or a device may write without tripping write protection.
//
// The kernel pins a page by first taking a write fault on it, and afterwards writes it through an
// address of its own. So a page that is pinned after it was protected shows as written, and the
// only pages whose writes can be missed are those that were pinned already when they were
// protected.
#pragma once

#include "gc/os/base.h"

// Reports every range that is pinned now: in any order, not aligned, perhaps overlapping, and
// perhaps outside the heap. Returns false, perhaps after some visits, if others may be pinned too;
// then every page that has been protected since the last call that returned true must count as
// written.
//
// Call it after protecting pages, and before scanning them or trusting the protection. The reported
// pages count as written until they are protected again and a later call does not report them.
// Asking only when written pages are read back is too late: a buffer may have been filled and
// unregistered by then. No call is needed at that point.
//
// It is safe while the program runs, but a running thread may be in the middle of registering a
// buffer, or of a blocking O_DIRECT read, and neither shows here. Both are over once the thread has
// been stopped. So the order is: protect; stop the world; call this, during the pause or after it;
// scan. One call covers all the protecting that came before the pause.
//
// What it sees: io_uring's registered buffers, by address. It returns false for a ring whose
// descriptor is closed or missing, or whose queues are in the program's own memory, for AF_XDP and
// VFIO, while an asynchronous O_DIRECT read may be in flight, for other memory that the kernel
// counts as pinned (RDMA), and without /proc or a spare descriptor. docs/guarantees.md lists what
// nothing reveals.
//
// Without rings it takes about 30 microseconds however many descriptors there are, and 0.1 more for
// each mapping; several times that before Linux 6.11. Locked memory, or an AF_XDP socket in the
// network namespace, adds a system call or two for each descriptor. Needs the collector lock.
bool tam_os_visit_pinned(void (*visit)(const char *begin, const char *end, void *context),
                         void *context);

// Where a ring could hide among many descriptors, that call examines every one. This does so ahead
// of it, while the program runs and once all protecting is over: a ring that is closed before it is
// reached has written all that it will. Returns false if there is more to do after the deadline.
// Needs the collector lock.
bool tam_os_search_for_pinned(uint64_t deadline_ns);
