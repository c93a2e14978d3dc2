// TAMIS_MALLOC=collect: freeing the blocks that nothing points to any more.
#pragma once

#include "gc/os/base.h"

// Before an allocation of this size. Collects if enough has piled up since the last time.
void tam_malloc_pace(size_t bytes);

// Does nothing if another thread is at it, or if the caller may be inside the collector.
void tam_malloc_collect(void);
