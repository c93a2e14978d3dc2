// Part of gc.h under GC_THREADS: wrappers with the contracts of the functions that they are named
// after. Threads made without them are just as safe.
#ifndef GC_PTHREAD_REDIRECTS_H
#define GC_PTHREAD_REDIRECTS_H

#include "gc_config_macros.h"

#include <pthread.h>
#include <signal.h>

#ifndef _WIN32
#include <dlfcn.h>
#elif !defined(GC_NO_DLOPEN)
#define GC_NO_DLOPEN
#endif

// In strict ISO C, <signal.h> has no signal sets. Nor has Windows any.
#if (!defined(SIG_BLOCK) || defined(_WIN32)) && !defined(GC_NO_PTHREAD_SIGMASK)
#define GC_NO_PTHREAD_SIGMASK
#endif

GC_BEGIN_DECLS

GC_API int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             void *(*start)(void *), void *argument);
GC_API int GC_pthread_join(pthread_t thread, void **result);
GC_API int GC_pthread_detach(pthread_t thread);
GC_API int GC_pthread_cancel(pthread_t thread);
GC_API __attribute__((__noreturn__)) void GC_pthread_exit(void *result);
#ifndef GC_NO_PTHREAD_SIGMASK
GC_API int GC_pthread_sigmask(int how, const sigset_t *set, sigset_t *old_set);
#endif
GC_API void *GC_dlopen(const char *path, int flags);

GC_END_DECLS

#endif

// Outside the guard, so that including this file again can turn the redirects on.
#if !defined(GC_NO_THREAD_REDIRECTS) && !defined(GC_USE_LD_WRAP) && !defined(GC_BUILD)
#define pthread_create GC_pthread_create
#define pthread_join GC_pthread_join
#define pthread_detach GC_pthread_detach
#define pthread_exit GC_pthread_exit
#ifndef GC_NO_PTHREAD_CANCEL
#define pthread_cancel GC_pthread_cancel
#endif
#ifndef GC_NO_PTHREAD_SIGMASK
#define pthread_sigmask GC_pthread_sigmask
#endif
#ifndef GC_NO_DLOPEN
#define dlopen GC_dlopen
#endif
#endif
