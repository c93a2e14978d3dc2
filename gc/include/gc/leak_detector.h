// Finds a program's leaks by sending malloc and its relatives to the debugging allocators.
//
// Include this after the system's headers in every source file, and turn leak finding on with
// GC_set_find_leak(1) or GC_FIND_LEAK=1. Memory that libc itself allocated must not reach free().
#ifndef GC_LEAK_DETECTOR_H
#define GC_LEAK_DETECTOR_H

#ifndef GC_DEBUG
#define GC_DEBUG
#endif
#include "gc.h"

// Their declarations have to be read before the macros exist.
#ifndef GC_DONT_INCLUDE_STDLIB
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#endif

// Reports the blocks that have become unreachable without being freed.
#ifndef CHECK_LEAKS
#define CHECK_LEAKS() GC_gcollect()
#endif

#undef aligned_alloc
#undef calloc
#undef free
#undef free_aligned_sized
#undef free_sized
#undef freezero
#undef freezeroall
#undef malloc
#undef malloc_usable_size
#undef memalign
#undef posix_memalign
#undef pvalloc
#undef realloc
#undef reallocarray
#undef reallocf
#undef strdup
#undef strndup
#undef valloc

// The debugging calls are named outright, in case gc.h was included earlier without GC_DEBUG.
#define aligned_alloc(alignment, size) GC_memalign(alignment, size)
#define calloc(count, size) GC_debug_malloc(GC_array_bytes(count, size), GC_EXTRAS)
#define free(block) GC_debug_free(block)
#define free_aligned_sized(block, alignment, size) ((void)(alignment), free_sized(block, size))
#define free_sized(block, size) ((void)(size), GC_debug_free(block))
#define freezero(block, size) GC_debug_freezero(block, size)
#define freezeroall(block) GC_debug_freezero(block, ~(size_t)0)
#define malloc(size) GC_debug_malloc(size, GC_EXTRAS)
#define malloc_usable_size(block) GC_size(block)
#define memalign(alignment, size) GC_memalign(alignment, size)
#define posix_memalign(result, alignment, size) GC_posix_memalign(result, alignment, size)
#define pvalloc(size) GC_pvalloc(size)
#define realloc(block, size) GC_debug_realloc(block, size, GC_EXTRAS)
#define reallocarray(block, count, size) realloc(block, GC_array_bytes(count, size))
#define reallocf(block, size) GC_debug_reallocf(block, size, GC_EXTRAS)
#define strdup(text) GC_debug_strdup(text, GC_EXTRAS)
#define strndup(text, most) GC_debug_strndup(text, most, GC_EXTRAS)
#define valloc(size) GC_valloc(size)

#ifdef GC_REQUIRE_WCSDUP
#include <wchar.h>
#undef wcsdup
#define wcsdup(text) GC_debug_wcsdup(text, GC_EXTRAS)
#endif

#endif
