/* Looking into the heap. Include <tamis.h>. */
#ifndef TAMIS_INSPECT_H
#define TAMIS_INSPECT_H

#include "gc.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prints, to standard error, a shortest path from a root to the object that the pointer points
   into. It stops the other threads meanwhile, but collects nothing, and may be called from a
   debugger. Pointers to the object itself on the caller's stack or in its registers do not count.

   Returns the number of objects on the path, 0 if there is no path, or -1 if the pointer is to no
   object or the heap cannot be searched now. */
GC_API long tamis_why_alive(const void *pointer);

#ifdef __cplusplus
}
#endif

#endif
