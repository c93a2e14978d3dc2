// The types, result codes and compiler vocabulary that all the public headers share.
#ifndef GC_CONFIG_MACROS_H
#define GC_CONFIG_MACROS_H

#include <stddef.h>

// Any of these spellings asks for the thread wrappers. Threads are safe without them.
#if !defined(GC_THREADS) &&                                                                        \
    (defined(GC_LINUX_THREADS) || defined(LINUX_THREADS) || defined(GC_WIN32_THREADS) ||           \
     defined(WIN32_THREADS) || defined(GC_WIN32_PTHREADS))
#define GC_THREADS
#endif
#if defined(GC_THREADS) && defined(_WIN32) && !defined(GC_WIN32_THREADS)
#define GC_WIN32_THREADS
#endif
#if defined(GC_THREADS) && !defined(_WIN32) && !defined(GC_LINUX_THREADS)
#define GC_LINUX_THREADS
#endif
#if (defined(GC_LINUX_THREADS) || defined(GC_WIN32_PTHREADS)) && !defined(GC_PTHREADS)
#define GC_PTHREADS
#endif

#define GC_GNUC_PREREQ(major, minor)                                                               \
    (__GNUC__ > (major) || (__GNUC__ == (major) && __GNUC_MINOR__ >= (minor)))

#ifndef GC_API
#define GC_API extern __attribute__((__visibility__("default")))
#endif

// Calling conventions, which programs put on their callbacks. These systems have only one.
#ifndef GC_CALL
#define GC_CALL
#endif
#ifndef GC_CALLBACK
#define GC_CALLBACK
#endif

// Define GC_OOM_FUNC_RETURNS_ALIAS if the out-of-memory function may return memory that the
// program also reaches through another pointer.
#ifndef GC_ATTR_MALLOC
#ifdef GC_OOM_FUNC_RETURNS_ALIAS
#define GC_ATTR_MALLOC
#else
#define GC_ATTR_MALLOC __attribute__((__malloc__))
#endif
#endif
#ifndef GC_ATTR_ALLOC_SIZE
#define GC_ATTR_ALLOC_SIZE(position) __attribute__((__alloc_size__(position)))
#endif
#ifndef GC_ATTR_CALLOC_SIZE
#define GC_ATTR_CALLOC_SIZE(count, size) __attribute__((__alloc_size__(count, size)))
#endif
#ifndef GC_ATTR_CONST
#define GC_ATTR_CONST __attribute__((__const__))
#endif
#ifndef GC_ATTR_NORETURN
#define GC_ATTR_NORETURN __attribute__((__noreturn__))
#endif
#ifndef GC_ATTR_DEPRECATED
#define GC_ATTR_DEPRECATED __attribute__((__deprecated__))
#endif
// The formats are C99's, which on Windows is not what GCC takes printf's to be.
#if defined(_WIN32) && !defined(__clang__)
#define GC_ATTR_PRINTF __attribute__((__format__(__gnu_printf__, 1, 2)))
#else
#define GC_ATTR_PRINTF __attribute__((__format__(__printf__, 1, 2)))
#endif
// Left out inside the library, where it would let the compiler drop checks of bad arguments.
#ifndef GC_ATTR_NONNULL
#ifdef GC_BUILD
#define GC_ATTR_NONNULL(position)
#else
#define GC_ATTR_NONNULL(position) __attribute__((__nonnull__(position)))
#endif
#endif

// Opens the declaration of an allocator whose size is the argument at this position.
#define GC_ALLOCATOR(position) GC_API GC_ATTR_MALLOC GC_ATTR_ALLOC_SIZE(position)

#ifdef __cplusplus
#define GC_BEGIN_DECLS extern "C" {
#define GC_END_DECLS }
#else
#define GC_BEGIN_DECLS
#define GC_END_DECLS
#endif

// Integers as wide as a pointer.
typedef __UINTPTR_TYPE__ GC_word;
typedef __INTPTR_TYPE__ GC_signed_word;
typedef GC_word GC_uintptr_t;
typedef void *GC_PTR;
#define GC_SIZEOF_PTR __SIZEOF_POINTER__

#define GC_ADDR_LT(lower, higher) ((lower) < (higher))
#define GC_CAST_AWAY_CONST_PVOID(pointer) ((void *)(GC_uintptr_t)(pointer))

// Results of the calls that can fail in more than one way.
#define GC_SUCCESS 0
#define GC_DUPLICATE 1
#define GC_NO_MEMORY 2
#define GC_NO_THREADS 2
#define GC_UNIMPLEMENTED 3
#define GC_NOT_FOUND 4

#endif
