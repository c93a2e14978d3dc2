/* Telling the collector how much memory to aim for. Include <tamis.h>. */
#ifndef TAMIS_MEMORY_H
#define TAMIS_MEMORY_H

#include "gc.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Starts the collector, and aborts with a message unless it can stop every thread and find every
   root. Without this call, a process in which it cannot gets a warning and a heap that only grows.
   GC_disable makes no difference. Call it early, with the collector's lock not held. */
GC_API void tamis_require_collection(void);

/* Collects more often, and gives memory back sooner, to keep the heap and the outside memory below
   this many bytes. Live data may pass it: no allocation fails because of it. 0 means no limit. */
GC_API void tamis_set_soft_limit(size_t bytes);
GC_API size_t tamis_soft_limit(void);

/* Counts memory that collected objects own outside the heap, such as a buffer from malloc that a
   finalizer frees, so that it brings collections on as heap memory does. Adding may collect. */
GC_API void tamis_outside_add(size_t bytes);
GC_API void tamis_outside_remove(size_t bytes);
GC_API size_t tamis_outside_bytes(void);

#ifdef __cplusplus
}
#endif

#endif
