// Which of an arena's new mappings get huge pages, which save most of the cost of touching memory.
//
// Cells are filled as they are handed out, but a larger block may be meant to stay mostly
// untouched, as a stack is. So some go on small pages as a probe, and if the process then takes
// about as many faults as they have pages, several times as much may go on huge ones.
#pragma once

#include "gc/os/base.h"

// All zeros to start with.
struct tam_pool_density {
    size_t faults_before; // The process's, when the probe began.
    size_t probed_bytes;  // Of blocks on small pages since then.
    size_t cell_bytes;    // Likewise, of spans.
    ptrdiff_t credit;     // The bytes of blocks that may still go on huge pages.
};

// For memory that has not been touched before.
void tam_pool_density_note(struct tam_pool_density *density, size_t bytes, bool are_cells,
                           bool is_huge);

// Whether a new mapping that is for a block of `bytes`, or 0 for cells, should have huge pages.
bool tam_pool_density_wants_huge(struct tam_pool_density *density, size_t bytes);
