// Part of gc.h: which memory is searched for pointers, and what counts as one.
#ifndef GC_ROOTS_H
#define GC_ROOTS_H

#include "gc_config_macros.h"

GC_BEGIN_DECLS

// Makes [start, end) a root. It must stay readable until it is removed.
GC_API void GC_add_roots(void *start, void *end);
// Removes the added ranges that lie wholly inside [start, end).
GC_API void GC_remove_roots(void *start, void *end);
// Removes all added ranges.
GC_API void GC_clear_roots(void);

// Leaves [start, end) out when data segments and added ranges are scanned.
GC_API void GC_exclude_static_roots(void *start, void *end);
// Undoes all exclusions.
GC_API void GC_clear_exclusion_table(void);

// While nonzero, the data segments of the program and its libraries are not roots.
GC_API int GC_no_dls;
GC_API void GC_set_no_dls(int value);
GC_API int GC_get_no_dls(void);

// Is asked about each data segment, with other threads stopped, and returns 0 if it is not to be
// scanned. NULL, the default, scans them all.
typedef int (*GC_has_static_roots_func)(const char *module, void *start, size_t size);
GC_API void GC_register_has_static_roots_callback(GC_has_static_roots_func filter);

// If nonzero, the default, a pointer to any byte of an object or just past its end keeps it alive.
// If zero, pointers in the heap and in static data count only at an object's start or a registered
// displacement from it; stacks and registers still count anywhere. Set it before initialisation.
GC_API int GC_all_interior_pointers;
GC_API void GC_set_all_interior_pointers(int value);
GC_API int GC_get_all_interior_pointers(void);

// From now on, a pointer this many bytes into any object keeps it alive. It is below 4096.
GC_API void GC_register_displacement(size_t offset);

// A pointer in a form that the collector does not follow. Reveal one with the lock held, unless
// something else is known to keep its object alive.
typedef GC_word GC_hidden_pointer;
#define GC_HIDE_POINTER(pointer) (~(GC_word)(pointer))
#define GC_REVEAL_POINTER(hidden) ((void *)~(GC_word)(hidden))
// The same, but NULL is hidden as 0, which is what a cleared link holds.
#define GC_HIDE_NZ_POINTER(pointer) (-(GC_hidden_pointer)(pointer))
#define GC_REVEAL_NZ_POINTER(hidden) ((void *)GC_HIDE_NZ_POINTER(hidden))
#if defined(I_HIDE_POINTERS) || defined(GC_I_HIDE_POINTERS)
#define HIDE_POINTER GC_HIDE_POINTER
#define REVEAL_POINTER GC_REVEAL_POINTER
#endif

GC_END_DECLS

#endif
