// A profile in pprof's format. It names the functions that have symbols, and lists the modules so
// that pprof can find lines and inlined calls in their debugging information.
#pragma once

#include "gc/inspect/linux/frames.h"
#include "gc/os/table.h"

struct tam_pprof {
    struct tam_buffer buffer;
    struct tam_buffer scratch;
    size_t measures;
    size_t strings;
    struct tam_table locations; // The keys are frames.
};

// Each measure, such as "inuse", has a count of objects and one of bytes. The bytes of the last are
// what pprof shows by default. `dropped` matches the names of frames to leave out, or is NULL.
void tam_pprof_begin(struct tam_pprof *pprof, const char *const *measures, size_t count,
                     size_t period, const char *dropped);
// `values` has two for each measure.
void tam_pprof_add(struct tam_pprof *pprof, const tam_frame *frames, size_t depth,
                   const uint64_t *values);
// Needs tam_naming_lock. Leaves only the buffer to be freed.
void tam_pprof_end(struct tam_pprof *pprof);
