/* Block attributes, and resizing that keeps them. Include <tamis.h>. */
#ifndef TAMIS_BLOCK_H
#define TAMIS_BLOCK_H

#include "gc.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TAMIS_SCANNED = 1,     /* The pointers in it keep objects alive. */
    TAMIS_COLLECTABLE = 2, /* It is freed once it is unreachable. */
    TAMIS_TYPED = 4        /* It is scanned by a descriptor. Implies TAMIS_SCANNED. */
};

struct tamis_block {
    void *base;
    size_t capacity; /* The bytes from `base` that may be used. */
    unsigned attributes;
};

/* Describes the block that any pointer points into. Returns 0 if there is none. */
GC_API int tamis_block_of(const void *pointer, struct tamis_block *block);

/* Changes the attributes of the block that the pointer points into, which stays where it is. Make a
   block scanned before storing pointers in it. Returns 0, or EINVAL if there is no such block, a
   bit is unknown, or TAMIS_TYPED is asked of a block that was allocated without a descriptor. */
GC_API int tamis_set_attributes(void *pointer, unsigned attributes);

/* Gives a slice of `bytes` bytes room for `new_bytes`, and returns where it now is.

   A slice at the start of a block owns the rest of it, and is resized in place if possible. One
   that starts inside a block is copied, so that its neighbours stay as they are. Either way the
   result has the block's attributes and layout; `attributes` applies only to a slice that is null
   or outside the heap, and cannot include TAMIS_TYPED. New bytes of a scanned block are zero. With
   interior pointers off, an empty slice at a block's start counts as null, since it could be the
   end of the block before.

   The old block is left for the collector, as other slices may point into it, unless it is
   uncollectable and the slice owned it. On failure the slice is unchanged, and the result is NULL
   with errno set to ENOMEM, or to EINVAL for a slice that runs past its block. */
GC_API void *tamis_resize(void *slice, size_t bytes, size_t new_bytes, unsigned attributes);

/* Resizes the slice and copies `more` to its end. It leaves room to spare, so that a series of
   appends takes linear time. `more` may be part of the slice. */
GC_API void *tamis_append(void *slice, size_t bytes, const void *more, size_t more_bytes,
                          unsigned attributes);

#ifdef __cplusplus
}
#endif

#endif
