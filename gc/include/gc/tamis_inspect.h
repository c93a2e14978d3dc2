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
   which is ENODATA unless TAMIS_PROFILE or TAMIS_RETENTION turned sampling on. */
GC_API int tamis_write_profile(const char *path);

/* Writes the retention report to this file: which roots keep how many bytes and, if sampling is on,
   a typical path to what each large allocation site has made. It stops the other threads
   meanwhile, but collects nothing. Returns 0 or an error number, which is EAGAIN if the heap cannot
   be searched now. */
GC_API int tamis_write_retention(const char *path);

struct tamis_frames;

/* A runtime's own words for what the tools show. Any of the three may be NULL. */
struct tamis_namers {
    /* Each writes at most `size` bytes to `name`, or leaves it empty to get the usual words. They
       are asked about any collected object, even one that is not yet filled in. They run while the
       program is stopped, on any thread, and so must neither allocate nor take a lock. */
    void (*object)(const void *object, char *name, size_t size);
    void (*field)(const void *object, size_t offset, char *name, size_t size);

    /* Calls tamis_add_frame for each of the calling thread's frames, from the innermost out. If it
       adds any, they take the place of the native stack. It runs inside a sampled allocation, and
       must not allocate from the collector. */
    void (*frames)(struct tamis_frames *frames);
};

/* The structure is not copied. NULL goes back to the usual words. */
GC_API void tamis_set_namers(const struct tamis_namers *namers);

/* Copies the names. The file may be NULL, and the line 0. Returns 0 once the stack is full. */
GC_API int tamis_add_frame(struct tamis_frames *frames, const char *function, const char *file,
                           int line);

#ifdef __cplusplus
}
#endif

#endif
