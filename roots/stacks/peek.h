// Reading memory that may not be there. All of it is safe in a signal handler and keeps errno.
//
// A sandbox can make any system call fail, so a failure alone never shows that memory is
// unreadable.
#pragma once

#include "gc/os/base.h"

// Whether the page that holds this address can be read.
bool tam_is_readable(const void *address);
// How many of these bytes come before the first page that cannot be read.
size_t tam_readable_bytes(const void *from, size_t bytes);

// Copies aligned words up to the first page that cannot be read, and returns how many bytes.
// Needs the collector lock, once another thread could take that.
size_t tam_peek_some(void *to, const void *from, size_t bytes);
// The same for all or nothing.
bool tam_peek(void *to, const void *from, size_t bytes);

// Between these calls the calling thread's peeks take fewer system calls, and may keep a
// descriptor.
void tam_peek_begin_series(void);
void tam_peek_end_series(void);

// Whether the process runs under qemu-user or Valgrind, where /proc describes the emulator.
bool tam_is_emulated(void);

// Ends a walk over a list that is being changed, by Brent's method. All zeros to start with.
struct tam_cycle_check {
    const void *remembered;
    size_t steps;
};

TAM_INLINE bool tam_walks_in_circles(struct tam_cycle_check *check, const void *node)
{
    if (node == check->remembered)
        return true;
    check->steps++;
    if ((check->steps & (check->steps - 1)) == 0)
        check->remembered = node;
    return false;
}
