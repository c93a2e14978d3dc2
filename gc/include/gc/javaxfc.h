// Calls for runtimes in the manner of Java: finalizing at exit, and suspending one thread.
#ifndef GC_JAVAXFC_H
#define GC_JAVAXFC_H

#include "gc.h"

GC_BEGIN_DECLS

// Runs every registered finalizer, in no order and whether or not its object is reachable, and
// then those that they register. It is meant for the end of the process.
GC_API void GC_finalize_all(void);

// A pthread_t, which has the size of a pointer.
#ifndef GC_SUSPEND_THREAD_ID
#ifdef GC_THREADS
#define GC_SUSPEND_THREAD_ID pthread_t
#else
#define GC_SUSPEND_THREAD_ID void *
#endif
#endif

// Holds a thread still until it is resumed. Collections go on meanwhile, and scan its roots.
GC_API void GC_suspend_thread(GC_SUSPEND_THREAD_ID thread);
GC_API void GC_resume_thread(GC_SUSPEND_THREAD_ID thread);
GC_API int GC_is_thread_suspended(GC_SUSPEND_THREAD_ID thread);

GC_END_DECLS

#endif
