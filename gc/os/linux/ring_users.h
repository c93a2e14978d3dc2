// What the process's threads know of io_uring.
//
// A ring with its queues in the program's memory has no mapping, one that is registered with a
// thread needs no descriptor, and new kernels leave a privileged process's buffers out of VmPin.
// But the kernel gives a context to each thread that sets up or submits to a ring, and a thread can
// ask about its own. So every thread does, as it is stopped. One that ends takes its context with
// it, so each end raises a doubt, which only a search of all descriptors settles.
#pragma once

#include "gc/os/base.h"

// Call early, before the program can have given up its privileges.
void tam_ring_users_init(void);
// Whether some ring's buffers may be missing from VmPin.
bool tam_ring_users_are_privileged(void);

// For the calling thread. `has_buffers` is that thread's own flag, which starts as false. Safe in a
// signal handler.
void tam_ring_users_ask_self(bool *has_buffers);
// For a thread that is gone. This raises a doubt.
void tam_ring_users_forget(bool *has_buffers);
// For one that cannot be asked, as when a stop leaves it running.
void tam_ring_users_assume_one(void);
// For the leader of a stop, once all are still. Raises a doubt if a thread may have come and gone.
void tam_ring_users_check_for_passers(void);

void tam_ring_users_raise_doubt(void);
// How many have been raised. Until this is first called, every stop raises one, which costs less.
uint64_t tam_ring_users_doubts(void);

// These answer for the latest stop.

// False if no thread that a stop has met had used a ring, and all could be asked.
bool tam_ring_users_may_exist(void);
// Whether a ring that is registered with a thread has buffers. Nothing tells which ring that is.
bool tam_ring_users_have_buffers(void);
