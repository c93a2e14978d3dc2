// Part of gc.h on Windows: wrappers with the contracts of the functions that they are named after.
// Threads made without them are just as safe.
#if defined(_WIN32) && !defined(GC_WIN32_THREADS_H)
#define GC_WIN32_THREADS_H

#include "gc_config_macros.h"

#if defined(GC_THREADS) && !defined(GC_PTHREADS) && !defined(GC_NO_THREAD_DECLS) &&                \
    !defined(GC_DONT_INCL_WINDOWS_H)
#include <process.h>
#ifndef GC_DONT_INCLUDE_WINDOWS_H
#include <windows.h>
#endif
#endif

GC_BEGIN_DECLS

typedef GC_word GC_uintptr_t;
struct _SECURITY_ATTRIBUTES;

GC_API void *__stdcall GC_CreateThread(struct _SECURITY_ATTRIBUTES *security, size_t stack_bytes,
                                       unsigned long(__stdcall *start)(void *), void *argument,
                                       unsigned long flags, unsigned long *id);
GC_API __attribute__((__noreturn__)) void __stdcall GC_ExitThread(unsigned long code);
GC_API GC_uintptr_t GC_beginthreadex(void *security, unsigned stack_bytes,
                                     unsigned(__stdcall *start)(void *), void *argument,
                                     unsigned flags, unsigned *id);
GC_API void GC_endthreadex(unsigned code);

// Threads are always discovered, so the first only initialises and the second does nothing.
GC_API void GC_use_threads_discovery(void);
#define GC_use_DllMain GC_use_threads_discovery
GC_API int __stdcall GC_DllMain(void *module, unsigned long reason, void *reserved);

// Does nothing: the heap lasts until the process ends.
GC_API void GC_win32_free_heap(void);

GC_END_DECLS

#if defined(GC_THREADS) && !defined(GC_PTHREADS) && !defined(GC_NO_THREAD_REDIRECTS)
#define CreateThread GC_CreateThread
#define ExitThread GC_ExitThread
#define _beginthreadex GC_beginthreadex
#define _endthreadex GC_endthreadex
#endif

#endif
