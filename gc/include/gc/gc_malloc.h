// Part of gc.h: allocating, resizing and freeing objects, and asking about them.
#ifndef GC_MALLOC_H
#define GC_MALLOC_H

#include "gc_config_macros.h"

GC_BEGIN_DECLS

// Objects are aligned to 16 bytes and never move. An allocator that finds no memory, even after a
// full collection, returns what the out-of-memory function returns: by default NULL.

// A zeroed object that is scanned for pointers, and reclaimed once nothing reaches it.
GC_ALLOCATOR(1) void *GC_malloc(size_t size);
// A pointer-free object: not zeroed and never scanned, so nothing stored in it keeps anything
// alive.
GC_ALLOCATOR(1) void *GC_malloc_atomic(size_t size);
// A zeroed object that is a root until it is given to GC_free.
GC_ALLOCATOR(1) void *GC_malloc_uncollectable(size_t size);
// Neither scanned nor collected, like the memory of malloc.
GC_ALLOCATOR(1) void *GC_malloc_atomic_uncollectable(size_t size);

// Other names for GC_malloc and GC_malloc_atomic.
GC_ALLOCATOR(1) void *GC_malloc_ignore_off_page(size_t size);
GC_ALLOCATOR(1) void *GC_malloc_atomic_ignore_off_page(size_t size);
GC_ALLOCATOR(1) void *GC_malloc_stubborn(size_t size);

// GC_malloc with a stricter alignment, which is a power of two.
GC_ALLOCATOR(2) void *GC_memalign(size_t alignment, size_t size);
// The same in the style of POSIX: stores the object and returns 0, or returns EINVAL or ENOMEM.
GC_API int GC_posix_memalign(void **result, size_t alignment, size_t size) GC_ATTR_NONNULL(1);
// Aligned to a page of the system. The second also rounds the size up to whole pages.
GC_ALLOCATOR(1) void *GC_valloc(size_t size);
GC_API GC_ATTR_MALLOC void *GC_pvalloc(size_t size);

// Pointer-free copies of a string. GC_strdup maps NULL to NULL; GC_strndup copies at most `most`
// characters and always ends the copy.
GC_API GC_ATTR_MALLOC char *GC_strdup(const char *text);
GC_API GC_ATTR_MALLOC char *GC_strndup(const char *text, size_t most) GC_ATTR_NONNULL(1);
#if defined(GC_REQUIRE_WCSDUP) || defined(GC_BUILD)
GC_API GC_ATTR_MALLOC wchar_t *GC_wcsdup(const wchar_t *text) GC_ATTR_NONNULL(1);
#endif

// One or more objects as from GC_malloc, chained through their first words and ending in NULL.
// Holding the head holds them all. Clear the link of each object that you take.
GC_API GC_ATTR_MALLOC void *GC_malloc_many(size_t size);
#define GC_NEXT(object) (*(void **)(object))

// Resizes an object, keeping its kind and contents; if it has to move, the old one is freed. A NULL
// object means GC_malloc and a zero size GC_free. After a failure the old object is untouched.
GC_API void *GC_realloc(void *object, size_t size) GC_ATTR_ALLOC_SIZE(2);
// The same, but a failure frees the old object.
GC_API void *GC_reallocf(void *object, size_t size) GC_ATTR_ALLOC_SIZE(2);

// Reclaims an object now, given its start; NULL is ignored. Only uncollectable objects need this.
// Its finalizer and the weak links inside it go too, but links to it must be removed first.
GC_API void GC_free(void *object);
// The same, after wiping its first `size` bytes, or all of it if it has fewer.
GC_API void GC_freezero(void *object, size_t size);
// For heap profilers to intercept. Tamis never calls it.
GC_API void GC_free_profiler_hook(void *object);

// The start of the object that contains an address, or NULL if there is none.
GC_API void *GC_base(void *address);
#define GC_base_C(address) ((const void *)GC_base(GC_CAST_AWAY_CONST_PVOID(address)))
// The usable size of the object that starts here, which may exceed the size asked for.
GC_API size_t GC_size(const void *object);
// Nonzero if the address is in the collector's heap, whether or not an object is there.
GC_API int GC_is_heap_ptr(const void *address);

// Decides an allocator's result when memory is exhausted. It runs without the lock, so it may
// allocate, collect, or leave by longjmp or an exception.
typedef void *(*GC_oom_func)(size_t size);
GC_API GC_oom_func GC_oom_fn;
GC_API void GC_set_oom_fn(GC_oom_func function) GC_ATTR_NONNULL(1);
GC_API GC_oom_func GC_get_oom_fn(void);
// Says that memory is exhausted, and ends the process.
GC_API void GC_abort_on_oom(void);

// Keeps an object alive up to this point, even if the compiler sees no further use of the pointer.
#define GC_reachable_here(pointer) __asm__ __volatile__("" : : "r"(pointer) : "memory")
// The same, as a call that the compiler cannot see into.
GC_API void GC_noop1(GC_word value);
GC_API void GC_noop1_ptr(volatile void *pointer);

// The write barrier of a program that has called GC_set_manual_vdb_allowed or tamis_use_barrier; no
// other needs one. Stores a pointer, and reports the store.
GC_API void GC_ptr_store_and_dirty(void *field, const void *pointer);
// Reports all stores in an object. Hold the stored pointers until then, with GC_reachable_here.
GC_API void GC_end_stubborn_change(const void *object) GC_ATTR_NONNULL(1);
// Does nothing.
GC_API void GC_change_stubborn(const void *object);

GC_END_DECLS

#endif
