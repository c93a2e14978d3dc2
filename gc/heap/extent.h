// The one question that roots ask of the heap: a thread may be running on a heap object.
#pragma once

#include "gc/os/base.h"

// Finds the allocated object that contains `address`. Takes no lock.
bool tam_heap_extent(const void *address, char **begin, char **end);
