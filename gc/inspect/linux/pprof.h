// A profile in pprof's format. It names the functions that have symbols, and lists the modules so
// that pprof can find lines and inlined calls in their debugging information.
#pragma once

#include "gc/inspect/output.h"
#include "gc/inspect/profile.h"

struct tam_location {
    uintptr_t address;
    size_t mapping; // Each is a number, or 0 for none.
    size_t function;
};

// All zeros to start with.
struct tam_pprof {
    struct tam_buffer buffer;
    size_t strings;
    size_t mappings;
    size_t functions;
    TAM_VECTOR(struct tam_location) locations;
};

// Needs the collector lock.
void tam_pprof_begin(struct tam_pprof *pprof, const struct tam_profile *profile);
// No lock may be held. Leaves only the buffer to be freed.
void tam_pprof_end(struct tam_pprof *pprof);
