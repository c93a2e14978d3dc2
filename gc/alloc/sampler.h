// Picks allocations for the heap profile, without a single instruction on the inline path.
//
// Points are scattered at random over the space that a thread allocates, one to a period on
// average, and the object that comes to lie on a point is sampled. A run's limit is set just before
// the next point, so the allocation that would cover it goes the slow way. Each point stands for
// one period of bytes, whatever the sizes and the order of the allocations.
//
// Only the thread that owns the runs calls these, and with no lock held.
#pragma once

#include "gc/heap/run.h"

// One for each thread.
struct tam_sampler {
    size_t to_next_point; // In bytes of runs and large objects.
    // A take from a bin that would bring the thread's count of reused bytes past this must go the
    // slow way. Out of reach if there is no profile.
    ptrdiff_t reuse_limit;
    uint64_t random;
};

// For a zeroed sampler.
void tam_sampler_init(struct tam_sampler *sampler);

// The rest is only for when there is a profile, and follows an allocation.

// Lowers the run's limit if need be.
void tam_sampler_took_from_run(struct tam_sampler *sampler, struct tam_run *run, char *object);
void tam_sampler_took_from_bin(struct tam_sampler *sampler, size_t reused_bytes, char *object);
// For a large object that has been given this much memory.
void tam_sampler_took_pages(char *object, size_t bytes);
