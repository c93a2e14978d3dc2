// The trail: the order in which the last collection went along scattered chains.
//
// A link's address is known only once the link before has arrived, so such a chain costs a whole
// wait for memory at each hop. But long chains change little between collections. So each hop is
// written down, and the next collection fetches ahead along that record.
//
// All of it is only a hint. Markers share it with no lock, and may overwrite each other's entries.
#pragma once

#include "gc/os/base.h"

// One for each marker. All zeros will do, and so will any numbers left from an earlier trail.
struct tam_trail_walker {
    size_t written;  // Where its next hop goes in the new trail.
    size_t expected; // Where that hop should be found in the old one.
    size_t fetched;  // The objects before here in the old one have been asked for.
};

// For a hop that nothing else could predict. Later objects are taken to be as long as this one.
void tam_trail_hop(struct tam_trail_walker *walker, size_t granule, size_t granules);

// These need the collector lock, with all markers idle.

// As a full collection begins: the trail that was being written becomes the one to follow.
void tam_trail_turn(void);
// Gives its memory back.
void tam_trail_forget(void);
