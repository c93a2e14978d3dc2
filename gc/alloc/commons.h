// The commons: runs that threads share, under the heap lock.
//
// No collection can take a run's pages from a thread, so each idle one keeps several. Where there
// are many threads, one therefore gets pages of its own only once it has allocated a little, unless
// most go on to do that. Near a heap limit it has to allocate much more first, or gets none.
#pragma once

#include "gc/alloc/cache.h"

// Only its supplies are used. It is not among tam_caches.
extern TAM_HIDDEN struct tam_cache tam_commons;

// Whether a thread's run that owns nothing must stay so for now. Takes no lock.
bool tam_commons_must_serve(const struct tam_cache *cache);

// For each cell that a thread takes. Takes no lock.
void tam_commons_count(struct tam_cache *cache, size_t bytes);
