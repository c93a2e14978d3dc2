/* Ephemerons: the entries of a weak table whose values may refer to their keys. Include <tamis.h>.
 */
#ifndef TAMIS_WEAK_H
#define TAMIS_WEAK_H

#include "gc.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A collected object. While it is reachable, and its key is too by some way other than through the
   value, it keeps the value alive. Once the key is not, both become NULL, before any finalizer of
   the key runs. A key outside the heap never dies, so strip any tag in its high bits.
   The caller needs no lock for any call here. */
struct tamis_ephemeron;

/* The key is not NULL. Returns NULL if memory is exhausted. */
GC_API struct tamis_ephemeron *tamis_ephemeron_new(const void *key, const void *value);

GC_API void *tamis_ephemeron_key(const struct tamis_ephemeron *ephemeron);
GC_API void *tamis_ephemeron_value(const struct tamis_ephemeron *ephemeron);

/* Does nothing once the key has died. */
GC_API void tamis_ephemeron_set_value(struct tamis_ephemeron *ephemeron, const void *value);

#ifdef __cplusplus
}
#endif

#endif
