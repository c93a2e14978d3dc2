// Finalization for a whole kind of object, which is cheaper than a finalizer for each.
#ifndef GC_DISCLAIM_H
#define GC_DISCLAIM_H

#include "gc.h"

GC_BEGIN_DECLS

// Is called with the lock held for an unreachable object that is about to be reclaimed. It returns
// nonzero to keep the object until the next collection, and must not revive it in any other way.
typedef int (*GC_disclaim_proc)(void *object);

// Sets the procedure of a kind; GC_free does not consult it. If `keep_referents` is nonzero, what a
// dying object points to is still intact during the call, so a chain dies one link per collection.
GC_API void GC_register_disclaim_proc(int kind, GC_disclaim_proc procedure, int keep_referents);

struct GC_finalizer_closure {
    GC_finalization_proc proc;
    void *cd; // The procedure's second argument.
};

// Prepares GC_finalized_malloc. It is harmless to repeat.
GC_API void GC_init_finalized_malloc(void);

// A zeroed, scanned object for which the closure runs, as a disclaim procedure does, just before
// it is reclaimed. The closure must outlive it. GC_base of the result is one word lower.
GC_ALLOCATOR(1)
void *GC_finalized_malloc(size_t size, const struct GC_finalizer_closure *closure)
    GC_ATTR_NONNULL(2);

GC_END_DECLS

#endif
