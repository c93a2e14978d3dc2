// Back pointers. Each call searches the heap as tamis_why_alive does, and works on any object.
#ifndef GC_BACKPTR_H
#define GC_BACKPTR_H

#include "gc.h"

GC_BEGIN_DECLS

// What holds an object, on a shortest path from a root.
typedef enum {
    GC_UNREFERENCED,   // Nothing, as far as is known.
    GC_NO_SPACE,       // Unknown, because the heap could not be searched.
    GC_REFD_FROM_ROOT, // The root at *base.
    GC_REFD_FROM_REG,  // A register.
    GC_REFD_FROM_HEAP, // The word *offset bytes into the object *base.
    GC_FINALIZER_REFD  // The queue of objects to finalize.
} GC_ref_kind;

// Answers that for the object that contains an address.
GC_API GC_ref_kind GC_get_back_ptr_info(void *address, void **base, size_t *offset)
    GC_ATTR_NONNULL(1);
// Prints the chain of such answers from an object to a root.
GC_API void GC_print_backtrace(void *address) GC_ATTR_NONNULL(1);

// A random address in the heap, and one in an allocated object (NULL if there is none).
GC_API void *GC_generate_random_heap_address(void);
GC_API void *GC_generate_random_valid_address(void);
// Collects, and prints the chain of a random live object.
GC_API void GC_generate_random_backtrace(void);

GC_END_DECLS

#endif
