// Runs: a thread's private list of free cells of one kind and class. The structure and the way to
// take a cell are public, in gc/tamis_alloc.h.
//
// Invariants:
//   - Only the owning thread touches a run until it is dead, so allocation takes no lock.
//   - `block` heads a list of blocks that the run owns. The cells come from the first.
//   - A listed cell is either free and in that block, or TAM_STATE_CACHED and anywhere. Either way
//     a collection leaves it alone, so the owner may be stopped between any two instructions.
//   - If the kind is cleared, a listed cell is zero but for its link.
#pragma once

#include "gc/heap/block.h"
#include "gc/os/bytes.h"

// Lists the cells of the next block that the run owns. Returns false if it owns no more.
// The run's list must be empty. Takes no lock.
bool tam_run_advance(struct tamis_run *run);

// Gives blocks to a run that owns none, and returns the bytes that are free in them, or 0 if memory
// is exhausted. Needs the collector lock.
size_t tam_run_claim(struct tamis_run *run, unsigned kind, unsigned size_class);
void tam_run_list_cells(struct tamis_run *run);

// Gives up all cells and blocks, and returns the bytes that were not used. Sweeping finds them.
size_t tam_run_abandon(struct tamis_run *run, size_t cell_bytes);

// Leaves a list of cells for sweeping to find, and returns their bytes.
size_t tam_cells_drop(void **list, size_t cell_bytes);
