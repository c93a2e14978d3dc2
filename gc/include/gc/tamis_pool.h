// The pool: memory that is scanned for pointers, never collected, and freed by hand.
//
// These calls never start a collection, run a finalizer or wait for another thread. They work
// before GC_INIT, after fork, in signal handlers and in any of the collector's callbacks.
// Pool memory is not part of the heap: it does not count towards its limit, and GC_base, GC_free
// and finalizers do not apply to it.
#ifndef TAMIS_POOL_H
#define TAMIS_POOL_H

#include "gc.h"

GC_BEGIN_DECLS

// Returns a zeroed block aligned to 16 bytes, or NULL with errno set to ENOMEM.
GC_API void *tamis_pool_alloc(size_t bytes);

// The same with any alignment. If that is no power of two, returns NULL and sets EINVAL.
GC_API void *tamis_pool_alloc_aligned(size_t alignment, size_t bytes);

// Frees a block, which from then on keeps nothing alive. NULL is ignored. Any other address that
// is not the start of an allocated block aborts with a message.
GC_API void tamis_pool_free(void *block);

// The usable bytes of a block, or 0 if `block` is not the start of an allocated one.
GC_API size_t tamis_pool_size(const void *block);

// The usable bytes of all blocks, emulated TLS and its tables included.
GC_API size_t tamis_pool_used_bytes(void);

GC_END_DECLS

#endif
