// Part of gc.h: starting, holding off and observing collections.
#ifndef GC_COLLECT_H
#define GC_COLLECT_H

#include "gc_config_macros.h"

GC_BEGIN_DECLS

// Runs a full collection, unless collection is disabled.
GC_API void GC_gcollect(void);
// The same, and then gives all the free memory that it can back to the system.
GC_API void GC_gcollect_and_unmap(void);

// Returns nonzero to abandon a collection. It runs with the lock held and other threads stopped, so
// it must take no lock that they may hold. Signal handlers wait until the collection is over.
typedef int (*GC_stop_func)(void);
// Runs a full collection unless the function objects. Returns 1 if the collection was completed.
GC_API int GC_try_to_collect(GC_stop_func stop) GC_ATTR_NONNULL(1);
// The function that GC_gcollect and automatic collections consult. The default never objects.
GC_API void GC_set_stop_func(GC_stop_func stop) GC_ATTR_NONNULL(1);
GC_API GC_stop_func GC_get_stop_func(void);

// Does a short step of a collection that is under way or due. Returns nonzero if more is left.
GC_API int GC_collect_a_little(void);

// No collection starts or finishes until each GC_disable has had its GC_enable. Helpers may go on
// with marking that has begun. One that has fallen due meanwhile comes with the next allocation.
GC_API void GC_disable(void);
GC_API void GC_enable(void);
GC_API int GC_is_disabled(void);
// GC_disable, after seeing a concurrent collection that is under way to its end.
GC_API void GC_finish_and_disable(void);
// The number of GC_disable calls in force.
GC_API int GC_dont_gc;

// While nonzero, allocation starts no collection, but GC_gcollect still works.
GC_API void GC_set_disable_automatic_collection(int disable);
GC_API int GC_get_disable_automatic_collection(void);

// The steps of a collection. The last two go to the thread callback, the rest to the collection's.
typedef enum {
    GC_EVENT_START,
    GC_EVENT_MARK_START,
    GC_EVENT_MARK_END,
    GC_EVENT_RECLAIM_START,
    GC_EVENT_RECLAIM_END,
    GC_EVENT_END,
    GC_EVENT_PRE_STOP_WORLD,
    GC_EVENT_POST_STOP_WORLD,
    GC_EVENT_PRE_START_WORLD,
    GC_EVENT_POST_START_WORLD,
    GC_EVENT_THREAD_SUSPENDED,
    GC_EVENT_THREAD_UNSUSPENDED
} GC_EventType;

// These four callbacks run with the lock held, and maybe while other threads are stopped. So they
// must take no lock that another thread may hold, as malloc and stdio do. NULL, the default,
// removes one.
typedef void (*GC_on_collection_event_proc)(GC_EventType event);
GC_API void GC_set_on_collection_event(GC_on_collection_event_proc callback);
GC_API GC_on_collection_event_proc GC_get_on_collection_event(void);

// Hears of each thread that is stopped or resumed; `thread` is its pthread_t.
typedef void (*GC_on_thread_event_proc)(GC_EventType event, void *thread);
GC_API void GC_set_on_thread_event(GC_on_thread_event_proc callback);
GC_API GC_on_thread_event_proc GC_get_on_thread_event(void);

// Hears the heap's new size in bytes when it changes.
typedef void (*GC_on_heap_resize_proc)(GC_word size);
GC_API GC_on_heap_resize_proc GC_on_heap_resize;
GC_API void GC_set_on_heap_resize(GC_on_heap_resize_proc callback);
GC_API GC_on_heap_resize_proc GC_get_on_heap_resize(void);

// Hears of each stretch of address space that the heap has gained.
typedef void (*GC_on_os_get_mem_proc)(void *start, size_t size);
GC_API void GC_set_on_os_get_mem(GC_on_os_get_mem_proc callback);
GC_API GC_on_os_get_mem_proc GC_get_on_os_get_mem(void);

// Returns function(data), called with the lock held, so that no collection finds an object dead or
// clears a link meanwhile.
typedef void *(*GC_fn_type)(void *data);
GC_API void *GC_call_with_alloc_lock(GC_fn_type function, void *data) GC_ATTR_NONNULL(1);
// The same: readers do not share the lock, so `writes` makes no difference.
GC_API void *GC_call_with_reader_lock(GC_fn_type function, void *data, int writes)
    GC_ATTR_NONNULL(1);
// Take and release the lock by hand.
GC_API void GC_alloc_lock(void);
GC_API void GC_alloc_unlock(void);

GC_END_DECLS

#endif
