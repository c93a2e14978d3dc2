// The heap profile's tables: sampled objects, and the call stacks that allocated them. They need
// the collector lock, except where noted.
#pragma once

#include "gc/heap/object.h"
#include "gc/inspect/linux/frames.h"
#include "gc/os/table.h"

enum { TAM_SITE_FRAMES = 64 };

enum tam_measure {
    TAM_ALLOCATED,
    TAM_LIVE,
    TAM_PEAK, // At the full collection, or the walk, that found the most.
    TAM_MEASURES
};

struct tam_estimate {
    double objects;
    double bytes;
};

// A call stack that allocates. The key is its digest, and the tag its depth.
struct tam_site {
    struct tam_entry entry;
    size_t first_frame;
    struct tam_estimate estimates[TAM_MEASURES];
    struct tam_estimate untried; // Allocated since the last collection.
};

// The key is the object, and the tag its site's index.
struct tam_sample {
    struct tam_entry entry;
    struct tam_estimate estimate;
    bool has_survived; // A collection, or a walk.
    bool is_reached;   // By the walk that is under way.
};

// Records the caller's stack for an object, and counts it as `weight` bytes. No lock may be held.
void tam_samples_add(struct tam_object object, size_t weight);

// Grows whenever a profile would come out differently. Needs no lock.
size_t tam_samples_changes(void);

// Sites are never removed, so their indexes last.
size_t tam_site_count(void);
struct tam_site *tam_site(size_t index);
const tam_frame *tam_site_frames(const struct tam_site *site);

// An object's first sample, or the one after `previous`. One that has grown may have several.
struct tam_sample *tam_sample_of(const char *object, const struct tam_sample *previous);

// After a walk over the whole heap: brings the estimates up to date, as a collection would.
void tam_samples_drop_unreached(void);

// The profile in pprof's format. Needs tam_naming_lock, and no other.
struct tam_buffer tam_samples_encode(void);
