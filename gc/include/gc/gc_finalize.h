// Part of gc.h: finalizers, weak links and toggle references.
#ifndef GC_FINALIZE_H
#define GC_FINALIZE_H

#include "gc_config_macros.h"

GC_BEGIN_DECLS

// Runs once, without the lock, some time after its object has become unreachable. The object and
// all that it points to are still intact, and the finalizer may make them reachable again.
typedef void (*GC_finalization_proc)(void *object, void *data);

// Sets the finalizer of the object that starts here; a NULL finalizer removes it. `data` is kept
// alive meanwhile. The previous finalizer and data go to the last two arguments, unless they are
// NULL. An object is finalized before those that it points to, so objects in a cycle never are.
GC_API void GC_register_finalizer(void *object, GC_finalization_proc finalizer, void *data,
                                  GC_finalization_proc *old_finalizer, void **old_data)
    GC_ATTR_NONNULL(1);
// The same, but the object's pointers to itself do not count as a cycle.
GC_API void GC_register_finalizer_ignore_self(void *object, GC_finalization_proc finalizer,
                                              void *data, GC_finalization_proc *old_finalizer,
                                              void **old_data) GC_ATTR_NONNULL(1);
// The same, but this object delays no other's finalizer, so cycles are finalized too.
GC_API void GC_register_finalizer_no_order(void *object, GC_finalization_proc finalizer, void *data,
                                           GC_finalization_proc *old_finalizer, void **old_data)
    GC_ATTR_NONNULL(1);
// The same, but this finalizer waits until not even an object that is awaiting an unordered
// finalizer reaches the object.
GC_API void GC_register_finalizer_unreachable(void *object, GC_finalization_proc finalizer,
                                              void *data, GC_finalization_proc *old_finalizer,
                                              void **old_data) GC_ATTR_NONNULL(1);

// While nonzero, finalizers run only in GC_invoke_finalizers. Otherwise allocators and GC_gcollect
// run them too.
GC_API int GC_finalize_on_demand;
GC_API void GC_set_finalize_on_demand(int value);
GC_API int GC_get_finalize_on_demand(void);

// Nonzero if any finalizer is ready to run.
GC_API int GC_should_invoke_finalizers(void);
// Runs the finalizers that are ready, and returns their number.
GC_API int GC_invoke_finalizers(void);
// The most that one such call runs, or 0 for no limit. GC_finalize_all sets it back to 0.
GC_API void GC_set_interrupt_finalizers(unsigned most);
GC_API unsigned GC_get_interrupt_finalizers(void);

// With finalization on demand, is called without the lock, at most once for each collection, when
// finalizers are ready. May be NULL.
typedef void (*GC_finalizer_notifier_proc)(void);
GC_API GC_finalizer_notifier_proc GC_finalizer_notifier;
GC_API void GC_set_finalizer_notifier(GC_finalizer_notifier_proc notifier);
GC_API GC_finalizer_notifier_proc GC_get_finalizer_notifier(void);

// Is called with the lock held for each object whose finalizer becomes ready. May be NULL.
typedef void (*GC_await_finalize_proc)(void *object);
GC_API void GC_set_await_finalize_proc(GC_await_finalize_proc callback);
GC_API GC_await_finalize_proc GC_get_await_finalize_proc(void);

// Only remembered: what an object points to always survives until its finalizer has run.
GC_API int GC_java_finalization;
GC_API void GC_set_java_finalization(int value);
GC_API int GC_get_java_finalization(void);

// Where finalizers are registered more often than once in this many bytes, 10,000 by default, a
// small heap is collected sooner.
GC_API void GC_set_allocd_bytes_per_finalizer(GC_word bytes);
GC_API GC_word GC_get_allocd_bytes_per_finalizer(void);

// A weak link is an aligned word that the collector zeroes when an object dies. It must not itself
// keep the object alive, so hide its value or put it in unscanned memory, and read it with the lock
// held. A link inside a heap object is forgotten when that object dies.

// Zeroes *link when the object that starts at `object` becomes unreachable, before any finalizer
// runs. Returns GC_SUCCESS, GC_NO_MEMORY, or GC_DUPLICATE if the link was registered already, in
// which case it now watches this object.
GC_API int GC_general_register_disappearing_link(void **link, const void *object) GC_ATTR_NONNULL(1)
    GC_ATTR_NONNULL(2);
// The same, watching the object that contains the link.
GC_API int GC_register_disappearing_link(void **link) GC_ATTR_NONNULL(1);
// Transfers a registration, writing to neither word. Returns GC_SUCCESS, GC_NOT_FOUND if `link` is
// not registered, or GC_DUPLICATE if `new_link` is.
GC_API int GC_move_disappearing_link(void **link, void **new_link) GC_ATTR_NONNULL(2);
// Ends a registration. Returns 1, or 0 if there was none.
GC_API int GC_unregister_disappearing_link(void **link);

// Long links are alike, but stay set for as long as a finalizer could bring the object back.
GC_API int GC_register_long_link(void **link, const void *object) GC_ATTR_NONNULL(1)
    GC_ATTR_NONNULL(2);
GC_API int GC_move_long_link(void **link, void **new_link) GC_ATTR_NONNULL(2);
GC_API int GC_unregister_long_link(void **link);

// A toggle reference is strong or weak as the program decides before each collection.
typedef enum { GC_TOGGLE_REF_DROP, GC_TOGGLE_REF_STRONG, GC_TOGGLE_REF_WEAK } GC_ToggleRefStatus;

// Makes that decision for one object, with the lock held. NULL turns toggle references off.
typedef GC_ToggleRefStatus (*GC_toggleref_func)(void *object);
GC_API void GC_set_toggleref_func(GC_toggleref_func decide);
GC_API GC_toggleref_func GC_get_toggleref_func(void);
// Adds a reference to the object that starts here, provided that the function above is set.
// Returns GC_SUCCESS or GC_NO_MEMORY.
GC_API int GC_toggleref_add(void *object, int is_strong) GC_ATTR_NONNULL(1);

GC_END_DECLS

#endif
