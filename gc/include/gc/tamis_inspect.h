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

enum tamis_root_sort {
    TAMIS_ROOT_STACKS,
    TAMIS_ROOT_REGISTERS,
    TAMIS_ROOT_COROUTINES,
    TAMIS_ROOT_TLS,
    TAMIS_ROOT_KEYS,
    TAMIS_ROOT_DATA,
    TAMIS_ROOT_RANGES,   /* From GC_add_roots. */
    TAMIS_ROOT_POOL,     /* Emulated TLS included. */
    TAMIS_ROOT_CALLBACK, /* From GC_set_push_other_roots. */
    TAMIS_ROOT_SORTS
};

/* What TAMIS_STATS prints at exit. */
struct tamis_stats {
    size_t collections;
    size_t young_collections;
    uint64_t total_pause_ns;
    uint64_t median_pause_ns; /* The percentiles are within about 3%. */
    uint64_t p90_pause_ns;
    uint64_t p99_pause_ns;
    uint64_t longest_pause_ns;
    size_t heap_bytes; /* Taken from the system, and not given back. */
    size_t peak_heap_bytes;
    size_t peak_live_bytes; /* Over all full collections. */

    /* At the last collection. A young one counts all old objects as live. */
    size_t live_bytes;
    size_t threads;
    size_t root_bytes[TAMIS_ROOT_SORTS];
};

GC_API void tamis_get_stats(struct tamis_stats *stats);

/* Collects, and writes the heap profile as it is now to this file. Returns 0 or an error number,
   which is ENODATA unless TAMIS_PROFILE turned sampling on. */
GC_API int tamis_write_profile(const char *path);

#ifdef __cplusplus
}
#endif

#endif
