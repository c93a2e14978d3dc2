// Part of gc.h: messages, leak finding, the debugging allocators and pointer checks.
#ifndef GC_DEBUG_H
#define GC_DEBUG_H

#include "gc_config_macros.h"
#include "gc_finalize.h"

GC_BEGIN_DECLS

// Receives each warning as a printf format and its one argument, maybe with the lock held. The
// default writes to standard error.
typedef void (*GC_warn_proc)(char *format, GC_word argument);
GC_API void GC_set_warn_proc(GC_warn_proc procedure) GC_ATTR_NONNULL(1);
GC_API GC_warn_proc GC_get_warn_proc(void);
// A warning procedure that keeps quiet.
GC_API void GC_ignore_warn_proc(char *format, GC_word argument);

// Is called just before the collector ends the process. The message may be NULL.
typedef void (*GC_abort_func)(const char *message);
GC_API GC_abort_func GC_on_abort;
GC_API void GC_set_abort_func(GC_abort_func function) GC_ATTR_NONNULL(1);
GC_API GC_abort_func GC_get_abort_func(void);

// Sends the log to this file descriptor instead of standard error.
GC_API void GC_set_log_fd(int fd);

// Write up to 1 KiB to standard output, standard error and the log. They are safe in callbacks.
GC_API GC_ATTR_PRINTF void GC_printf(const char *format, ...);
GC_API GC_ATTR_PRINTF void GC_err_printf(const char *format, ...);
GC_API GC_ATTR_PRINTF void GC_log_printf(const char *format, ...);

// Describe the collector's state for a person to read. Only GC_dump takes the lock, so the others
// suit a debugger. The name is a heading, and may be NULL.
GC_API void GC_dump(void);
GC_API void GC_dump_named(const char *name);
GC_API void GC_dump_regions(void);
GC_API void GC_dump_finalization(void);

// With the lock held: calls a procedure for the whole heap, and then for each stretch of one type
// within it. Free pages that take no memory are "unmapped".
typedef enum {
    GC_HEAP_SECTION_TYPE_FREE,
    GC_HEAP_SECTION_TYPE_PADDING,
    GC_HEAP_SECTION_TYPE_USED,
    GC_HEAP_SECTION_TYPE_UNMAPPED,
    GC_HEAP_SECTION_TYPE_FORWARDING,
    GC_HEAP_SECTION_TYPE_WHOLE_SECT
} GC_heap_section_type;
typedef void (*GC_heap_section_proc)(void *start, void *end, GC_heap_section_type type, void *data);
GC_API void GC_foreach_heap_section_inner(GC_heap_section_proc visit, void *data)
    GC_ATTR_NONNULL(1);

// If nonzero, collections report the objects that became unreachable without being freed. Set it
// before initialisation.
GC_API int GC_find_leak;
GC_API void GC_set_find_leak(int value);
GC_API int GC_get_find_leak(void);

// Each GC_debug_ call does the work of its plain namesake, on objects that carry a header with the
// place of allocation and guard words that reveal an overwrite. Use them through the macros of
// gc_macros.h, and do not pass their objects to the plain calls.
#define GC_EXTRA_PARAMS const char *file, int line
#define GC_EXTRAS __FILE__, __LINE__

GC_ALLOCATOR(1) void *GC_debug_malloc(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR(1) void *GC_debug_malloc_atomic(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR(1) void *GC_debug_malloc_uncollectable(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR(1) void *GC_debug_malloc_atomic_uncollectable(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR(1) void *GC_debug_malloc_ignore_off_page(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR(1) void *GC_debug_malloc_atomic_ignore_off_page(size_t size, GC_EXTRA_PARAMS);
GC_ALLOCATOR(1) void *GC_debug_malloc_stubborn(size_t size, GC_EXTRA_PARAMS);
GC_API GC_ATTR_MALLOC char *GC_debug_strdup(const char *text, GC_EXTRA_PARAMS);
GC_API GC_ATTR_MALLOC char *GC_debug_strndup(const char *text, size_t most, GC_EXTRA_PARAMS)
    GC_ATTR_NONNULL(1);
#if defined(GC_REQUIRE_WCSDUP) || defined(GC_BUILD)
GC_API GC_ATTR_MALLOC wchar_t *GC_debug_wcsdup(const wchar_t *text, GC_EXTRA_PARAMS)
    GC_ATTR_NONNULL(1);
#endif
GC_API void *GC_debug_realloc(void *object, size_t size, GC_EXTRA_PARAMS) GC_ATTR_ALLOC_SIZE(2);
GC_API void *GC_debug_reallocf(void *object, size_t size, GC_EXTRA_PARAMS) GC_ATTR_ALLOC_SIZE(2);
GC_API void GC_debug_free(void *object);
GC_API void GC_debug_freezero(void *object, size_t size);

// With the signatures of malloc and realloc, and so no place of allocation.
GC_ALLOCATOR(1) void *GC_debug_malloc_replacement(size_t size);
GC_ALLOCATOR(1) void *GC_debug_malloc_uncollectable_replacement(size_t size);
GC_API void *GC_debug_realloc_replacement(void *object, size_t size) GC_ATTR_ALLOC_SIZE(2);
GC_API void *GC_debug_reallocf_replacement(void *object, size_t size) GC_ATTR_ALLOC_SIZE(2);

GC_API void GC_debug_register_finalizer(void *object, GC_finalization_proc finalizer, void *data,
                                        GC_finalization_proc *old_finalizer, void **old_data)
    GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_finalizer_ignore_self(void *object, GC_finalization_proc finalizer,
                                                    void *data, GC_finalization_proc *old_finalizer,
                                                    void **old_data) GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_finalizer_no_order(void *object, GC_finalization_proc finalizer,
                                                 void *data, GC_finalization_proc *old_finalizer,
                                                 void **old_data) GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_finalizer_unreachable(void *object, GC_finalization_proc finalizer,
                                                    void *data, GC_finalization_proc *old_finalizer,
                                                    void **old_data) GC_ATTR_NONNULL(1);
GC_API void GC_debug_register_displacement(size_t offset);
GC_API int GC_debug_toggleref_add(void *object, int is_strong) GC_ATTR_NONNULL(1);

// These also check that their pointers are valid.
GC_API void GC_debug_ptr_store_and_dirty(void *field, const void *pointer);
GC_API void GC_debug_change_stubborn(const void *object);
GC_API void GC_debug_end_stubborn_change(const void *object) GC_ATTR_NONNULL(1);

// Each check returns its first argument. On failure it first calls the matching _print_proc, which
// by default ends the process with a message.
typedef void (*GC_same_obj_print_proc_t)(void *pointer, void *other);
typedef void (*GC_valid_ptr_print_proc_t)(void *pointer);

// Checks that two pointers lie in one object, or both outside the heap.
GC_API void *GC_same_obj(void *pointer, void *other);
GC_API GC_same_obj_print_proc_t GC_same_obj_print_proc;
GC_API void GC_set_same_obj_print_proc(GC_same_obj_print_proc_t procedure) GC_ATTR_NONNULL(1);
GC_API GC_same_obj_print_proc_t GC_get_same_obj_print_proc(void);
// Checks that a pointer into the heap would keep its object alive from a heap word.
GC_API void *GC_is_valid_displacement(void *pointer);
GC_API GC_valid_ptr_print_proc_t GC_is_valid_displacement_print_proc;
GC_API void GC_set_is_valid_displacement_print_proc(GC_valid_ptr_print_proc_t procedure)
    GC_ATTR_NONNULL(1);
GC_API GC_valid_ptr_print_proc_t GC_get_is_valid_displacement_print_proc(void);
// Checks, as far as can be told, that a pointer stored at this address would be seen.
GC_API void *GC_is_visible(void *address);
GC_API GC_valid_ptr_print_proc_t GC_is_visible_print_proc;
GC_API void GC_set_is_visible_print_proc(GC_valid_ptr_print_proc_t procedure) GC_ATTR_NONNULL(1);
GC_API GC_valid_ptr_print_proc_t GC_get_is_visible_print_proc(void);

// Advance *pointer by some bytes, checked by GC_same_obj. They return the new and the old value.
GC_API void *GC_pre_incr(void **pointer, ptrdiff_t bytes) GC_ATTR_NONNULL(1);
GC_API void *GC_post_incr(void **pointer, ptrdiff_t bytes) GC_ATTR_NONNULL(1);

GC_END_DECLS

#endif
