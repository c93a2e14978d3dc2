// Sites: guessing from where a cell is asked for whether it will die young.
//
// A few survivors on every page leave nothing but small holes, which are slow to allocate from, and
// scatter what the marker and the program read. So a site that leaves few survivors counts as
// brief, and its objects come from a run of their own, whose pages then come back empty. A wrong
// guess costs only time.
//
// A site is a return address and a size, hashed. A sample of new objects is followed, without being
// kept alive, as far as the next collection.
#pragma once

#include "gc/heap/state.h"

enum { TAM_SITES = 4096 };

// In an inline function, it is the caller of the one that this has become part of.
#define TAM_CALLER __builtin_return_address(0)

// These change only in pauses.
// How many of the short sizes need no look at their site: all, or none if sites differ.
extern TAM_HIDDEN size_t tam_siteless_sizes;
extern TAM_HIDDEN bool tam_brief_sites[TAM_SITES];
extern TAM_HIDDEN size_t tam_site_spacing; // A power of two. See tam_site_is_sampled.

// The size tells apart some of what a program allocates through one wrapper.
TAM_INLINE size_t tam_site_of(const void *caller, size_t bytes)
{
    return ((uintptr_t)caller + 8 * tam_align_down(bytes, TAM_GRANULE)) % TAM_SITES;
}

// One place asks for long cells of many sizes, which would each need samples of their own.
TAM_INLINE size_t tam_long_site_of(const void *caller, size_t bytes)
{
    return tam_site_of(caller, (size_t)__builtin_clzll(bytes) * TAM_GRANULE);
}

TAM_INLINE bool tam_site_is_kept_apart(size_t site)
{
    return !tam_siteless_sizes && tam_brief_sites[site];
}

// Whether to follow the first object in a hole, which stands for all up to `end`: if a multiple of
// the spacing lies between. That needs no count, but one of bytes serves as well as addresses.
TAM_INLINE bool tam_site_is_sampled(uintptr_t object, uintptr_t end)
{
    return tam_unlikely((object ^ end) >= tam_site_spacing);
}

// Returns the object. Takes no lock.
void *tam_sites_follow(void *object, size_t site);
// In a pause, once marking is over.
void tam_sites_learn(void);
