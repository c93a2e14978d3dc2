// Part of gc.h: threads, their stacks, and fork. Tamis finds every thread without being told.
#ifndef GC_THREADS_H
#define GC_THREADS_H

#include "gc_collect.h"
#include "gc_config_macros.h"

GC_BEGIN_DECLS

// The cold end of a stack: its highest address.
struct GC_stack_base {
    void *mem_base;
};

// Stores the base of the calling thread's stack. Returns GC_SUCCESS, or GC_UNIMPLEMENTED if it
// cannot be found.
GC_API int GC_get_stack_base(struct GC_stack_base *base) GC_ATTR_NONNULL(1);

// Returns function(base, data), where the base lies just above the function's frame.
typedef void *(*GC_stack_base_func)(struct GC_stack_base *base, void *data);
GC_API void *GC_call_with_stack_base(GC_stack_base_func function, void *data) GC_ATTR_NONNULL(1);

// Registration is optional: a thread's roots are scanned before it and after it ends. Registering
// returns GC_SUCCESS, or GC_DUPLICATE if the thread was registered already.
GC_API void GC_allow_register_threads(void);
GC_API int GC_register_my_thread(const struct GC_stack_base *base) GC_ATTR_NONNULL(1);
GC_API int GC_unregister_my_thread(void);
GC_API int GC_thread_is_registered(void);

// Describes the calling thread's own stack and its signal stack, each by lowest address and size.
GC_API void GC_register_altstack(void *stack, GC_word stack_size, void *altstack,
                                 GC_word altstack_size);

// The base of the stack that the main thread runs on. A runtime that switches stacks may assign it.
GC_API char *GC_stackbottom;
// Stores the base in use for the calling thread, and returns a handle on that thread.
GC_API void *GC_get_my_stackbottom(struct GC_stack_base *base) GC_ATTR_NONNULL(1);
// Says that a thread now runs on the stack with this base; a NULL handle means the caller. After
// initialisation, the caller must hold the lock.
GC_API void GC_set_stackbottom(void *handle, const struct GC_stack_base *base) GC_ATTR_NONNULL(2);

// May replace a stopped thread's stack pointer before the stack is scanned. It must take no lock
// that a stopped thread may hold; `thread` is a pthread_t.
typedef void (*GC_sp_corrector_proc)(void **stack_pointer, void *thread);
GC_API void GC_set_sp_corrector(GC_sp_corrector_proc corrector);
GC_API GC_sp_corrector_proc GC_get_sp_corrector(void);

// Returns function(data), during which collections do not interrupt this thread. The function must
// not allocate or move pointers to collected objects; its callers' frames remain roots.
GC_API void *GC_do_blocking(GC_fn_type function, void *data) GC_ATTR_NONNULL(1);
// Lifts those limits for one call from inside GC_do_blocking. The two may nest to any depth.
GC_API void *GC_call_with_gc_active(GC_fn_type function, void *data) GC_ATTR_NONNULL(1);

// The first call takes the lock and stops all other threads; the second undoes both.
GC_API void GC_stop_world_external(void);
GC_API void GC_start_world_external(void);

// Only remembered, if set before initialisation. Tamis stops threads with a signal of libc's own.
GC_API void GC_set_suspend_signal(int number);
GC_API int GC_get_suspend_signal(void);
GC_API void GC_set_thr_restart_signal(int number);
GC_API int GC_get_thr_restart_signal(void);

// A child of fork can always use the collector, whatever mode is asked for here.
GC_API void GC_set_handle_fork(int mode);
// A program may still bracket its fork with these: one before, and one after on each side.
GC_API void GC_atfork_prepare(void);
GC_API void GC_atfork_parent(void);
GC_API void GC_atfork_child(void);

GC_END_DECLS

#endif
