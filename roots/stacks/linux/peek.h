// Reading memory that may not be there. All of it is safe in a signal handler and keeps errno.
#pragma once

#include "gc/os/base.h"

// Whether the page that holds this address can be read.
bool tam_is_readable(const void *address);

// Copies aligned words. Returns false, instead of faulting, if some cannot be read.
bool tam_peek(void *to, const void *from, size_t bytes);

// Whether every page of the range belongs to some mapping. Touches none of them.
bool tam_is_mapped(const char *begin, const char *end);

// Whether the process runs under qemu-user or Valgrind, where /proc describes the emulator.
// Needs the collector lock.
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
