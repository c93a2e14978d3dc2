// Picks allocations for the heap profile, without a single instruction on the inline path.
//
// A run's list is cut just before a cell that has been chosen at random. The inline path then finds
// the list empty, and the slow path mends it and records its caller. A cell is chosen as it leaves
// a block or a bin, with a chance of its size over the period. So each sample stands for one period
// of bytes, whatever the sizes and the order of the allocations.
//
// Only the thread that owns the runs calls these, or whoever gives them up once it is dead.
#pragma once

#include "gc/heap/bin.h"

// No block's or bin's list is longer, so one cut in each is enough.
#define TAM_LEAST_SAMPLE_PERIOD (2 * TAM_BIN_BYTES)

// One for each thread.
struct tam_sampler {
    // A take from a bin that would bring the thread's count of reused bytes past this must go the
    // slow way. Out of reach if there is no profile.
    ptrdiff_t reuse_limit;
    void *(*tails)[TAM_CLASSES]; // By kind and class: what has been cut off a run's list.
    uint64_t random;
};

// For a zeroed sampler.
void tam_sampler_init(struct tam_sampler *sampler);
void tam_sampler_free(struct tam_sampler *sampler);

// Gives a run its tail back, before it is given up.
void tam_sampler_mend(struct tam_sampler *sampler, struct tamis_run *run, unsigned kind,
                      unsigned size_class);

// The rest is only for when tam_sample_period is not 0. No lock may be held.

// After the run has listed a block's cells. May leave it empty.
void tam_sampler_listed(struct tam_sampler *sampler, struct tamis_run *run);

// Before a cell is taken the slow way: samples the next one if it was chosen. `bin` may be NULL.
void tam_sampler_prepare(struct tam_sampler *sampler, struct tamis_run *run, struct tam_bin *bin,
                         unsigned kind, unsigned size_class, size_t *reused_bytes);

// For a large object that has been given this much memory.
void tam_sampler_large(const void *object, size_t bytes);
