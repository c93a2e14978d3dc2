// How a collector reaches malloc's memory. It goes by the dynamic symbol, since the collector may
// be another copy of Tamis than the one that serves malloc: say, one that the program has linked
// statically before it is run with libtamis-malloc preloaded.
#pragma once

#include "gc/heap/pool.h"
#include "gc/os/lock.h"

struct tam_malloc_service {
    void (*admit_collector)(struct tam_lock *collector_lock);
    void (*visit)(tam_pool_visitor *visit, void *context);
};

// The number changes with the structure. A static link has it only if it has malloc too.
extern __attribute__((visibility("default"))) const struct tam_malloc_service tam_malloc_service_1;
