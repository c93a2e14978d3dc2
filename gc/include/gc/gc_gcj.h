// Objects whose first word points to a type, which holds their descriptor in its second word.
#ifndef GC_GCJ_H
#define GC_GCJ_H

#include "gc.h"

GC_BEGIN_DECLS

// Call this before the allocators below. It installs a GC_mark_proc under a number of the caller's
// choice, usually a reserved one, for types to name in their descriptors. The procedure also scans
// every debugging object, with 1 as its `env`.
GC_API void GC_init_gcj_malloc(int number, void *mark_procedure);

// A zeroed object with `type` in its first word. The second is another name for the first.
GC_ALLOCATOR(1) void *GC_gcj_malloc(size_t size, void *type);
GC_ALLOCATOR(1) void *GC_gcj_malloc_ignore_off_page(size_t size, void *type);
// The same with a debugging header.
GC_ALLOCATOR(1) void *GC_debug_gcj_malloc(size_t size, void *type, GC_EXTRA_PARAMS);

// The kinds of the plain and the debugging objects.
GC_API int GC_gcj_kind;
GC_API int GC_gcj_debug_kind;

#define GC_GCJ_MALLOC(size, type)                                                                  \
    GC_CHOOSE_WITH_PLACE(GC_gcj_malloc, GC_debug_gcj_malloc, size, type)
#define GC_GCJ_MALLOC_IGNORE_OFF_PAGE(size, type) GC_GCJ_MALLOC(size, type)

GC_END_DECLS

#endif
