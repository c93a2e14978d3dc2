// malloc, free and realloc for any size and in any mode. The entry points come here when their fast
// paths do not apply.
#pragma once

#include "gc/malloc/cache.h"

// For a constructor. Any of the others may be called before it.
TAM_MALLOC_EXPORT const struct tam_pool_space *tam_malloc_start(void);

// The alignment is a power of two. `frame` is the entry point's own, or NULL if it makes this call
// as its last act. Sets errno if it fails.
TAM_MALLOC_EXPORT void *tam_malloc_allocate(size_t bytes, size_t alignment, bool zeroed,
                                            void *const *frame);

// These three end the process with a message unless `begin` is a block that is in use.
TAM_MALLOC_EXPORT void tam_malloc_free(void *begin);
TAM_MALLOC_EXPORT void *tam_malloc_resize(void *begin, size_t bytes);
TAM_MALLOC_EXPORT size_t tam_malloc_usable_bytes(void *begin);

// Gives all the memory that it can back to the system, and returns whether there was any.
TAM_MALLOC_EXPORT bool tam_malloc_trim(void);

struct tam_malloc_usage {
    size_t used_bytes; // In blocks, those in other threads' caches included.
    size_t free_bytes; // Held for later blocks.
    size_t idle_bytes; // The part of that which could be given back.
};

TAM_MALLOC_EXPORT struct tam_malloc_usage tam_malloc_usage(void);

// Whether a block stays where it is if it is resized to `bytes`.
TAM_INLINE bool tam_malloc_still_suits(size_t block_bytes, size_t bytes)
{
    return bytes <= block_bytes && bytes + TAM_POOL_ALIGNMENT > block_bytes - block_bytes / 4;
}
