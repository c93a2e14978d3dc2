// Part of gc.h: each upper-case macro is its lower-case namesake, or the debugging version of that
// if GC_DEBUG is defined before gc.h is included.
#ifndef GC_MACROS_H
#define GC_MACROS_H

#include "gc_debug.h"
#include "gc_finalize.h"
#include "gc_malloc.h"
#include "gc_roots.h"

#ifdef GC_DEBUG
#define GC_CHOOSE(plain, debugging) debugging
#define GC_CHOOSE_WITH_PLACE(plain, debugging, ...) debugging(__VA_ARGS__, GC_EXTRAS)
#else
#define GC_CHOOSE(plain, debugging) plain
#define GC_CHOOSE_WITH_PLACE(plain, debugging, ...) plain(__VA_ARGS__)
#endif

// GC_DEBUG_REPLACEMENT keeps file names out of the program.
#ifdef GC_DEBUG_REPLACEMENT
#define GC_MALLOC(size) GC_debug_malloc_replacement(size)
#define GC_REALLOC(object, size) GC_debug_realloc_replacement(object, size)
#define GC_REALLOCF(object, size) GC_debug_reallocf_replacement(object, size)
#else
#define GC_MALLOC(size) GC_CHOOSE_WITH_PLACE(GC_malloc, GC_debug_malloc, size)
#define GC_REALLOC(object, size) GC_CHOOSE_WITH_PLACE(GC_realloc, GC_debug_realloc, object, size)
#define GC_REALLOCF(object, size) GC_CHOOSE_WITH_PLACE(GC_reallocf, GC_debug_reallocf, object, size)
#endif

#define GC_MALLOC_ATOMIC(size) GC_CHOOSE_WITH_PLACE(GC_malloc_atomic, GC_debug_malloc_atomic, size)
#define GC_MALLOC_UNCOLLECTABLE(size)                                                              \
    GC_CHOOSE_WITH_PLACE(GC_malloc_uncollectable, GC_debug_malloc_uncollectable, size)
#define GC_MALLOC_ATOMIC_UNCOLLECTABLE(size)                                                       \
    GC_CHOOSE_WITH_PLACE(GC_malloc_atomic_uncollectable, GC_debug_malloc_atomic_uncollectable, size)
#define GC_MALLOC_IGNORE_OFF_PAGE(size)                                                            \
    GC_CHOOSE_WITH_PLACE(GC_malloc_ignore_off_page, GC_debug_malloc_ignore_off_page, size)
#define GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size)                                                     \
    GC_CHOOSE_WITH_PLACE(GC_malloc_atomic_ignore_off_page, GC_debug_malloc_atomic_ignore_off_page, \
                         size)
#define GC_MALLOC_STUBBORN(size) GC_MALLOC(size)
#define GC_STRDUP(text) GC_CHOOSE_WITH_PLACE(GC_strdup, GC_debug_strdup, text)
#define GC_STRNDUP(text, most) GC_CHOOSE_WITH_PLACE(GC_strndup, GC_debug_strndup, text, most)
#ifdef GC_REQUIRE_WCSDUP
#define GC_WCSDUP(text) GC_CHOOSE_WITH_PLACE(GC_wcsdup, GC_debug_wcsdup, text)
#endif
#define GC_FREE(object) GC_CHOOSE(GC_free, GC_debug_free)(object)
#define GC_FREEZERO(object, size) GC_CHOOSE(GC_freezero, GC_debug_freezero)(object, size)
#define GC_FREEZEROALL(object) GC_FREEZERO(object, ~(size_t)0)

// The size of an array, or one that no allocator can grant if it overflows.
static inline size_t GC_array_bytes(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? (size_t)__PTRDIFF_MAX__ : bytes;
}

// One object of a type, as a pointer to that type.
#define GC_NEW(type) ((type *)GC_MALLOC(sizeof(type)))
#define GC_NEW_ATOMIC(type) ((type *)GC_MALLOC_ATOMIC(sizeof(type)))
#define GC_NEW_UNCOLLECTABLE(type) ((type *)GC_MALLOC_UNCOLLECTABLE(sizeof(type)))
#define GC_NEW_STUBBORN(type) GC_NEW(type)
// An array of them.
#define GC_NEW_ARRAY(type, count) ((type *)GC_MALLOC(GC_array_bytes(count, sizeof(type))))
#define GC_NEW_ATOMIC_ARRAY(type, count)                                                           \
    ((type *)GC_MALLOC_ATOMIC(GC_array_bytes(count, sizeof(type))))
#define GC_NEW_UNCOLLECTABLE_ARRAY(type, count)                                                    \
    ((type *)GC_MALLOC_UNCOLLECTABLE(GC_array_bytes(count, sizeof(type))))

#define GC_REGISTER_FINALIZER(...)                                                                 \
    GC_CHOOSE(GC_register_finalizer, GC_debug_register_finalizer)(__VA_ARGS__)
#define GC_REGISTER_FINALIZER_IGNORE_SELF(...)                                                     \
    GC_CHOOSE(GC_register_finalizer_ignore_self, GC_debug_register_finalizer_ignore_self)          \
    (__VA_ARGS__)
#define GC_REGISTER_FINALIZER_NO_ORDER(...)                                                        \
    GC_CHOOSE(GC_register_finalizer_no_order, GC_debug_register_finalizer_no_order)(__VA_ARGS__)
#define GC_REGISTER_FINALIZER_UNREACHABLE(...)                                                     \
    GC_CHOOSE(GC_register_finalizer_unreachable, GC_debug_register_finalizer_unreachable)          \
    (__VA_ARGS__)
#define GC_TOGGLEREF_ADD(object, is_strong)                                                        \
    GC_CHOOSE(GC_toggleref_add, GC_debug_toggleref_add)(object, is_strong)
#define GC_REGISTER_DISPLACEMENT(offset)                                                           \
    GC_CHOOSE(GC_register_displacement, GC_debug_register_displacement)(offset)

// A link watches the true start of an object, which a debugging header comes after.
#define GC_LINK_TARGET(object) GC_CHOOSE((object), GC_base((void *)(object)))
#define GC_GENERAL_REGISTER_DISAPPEARING_LINK(link, object)                                        \
    GC_general_register_disappearing_link(link, GC_LINK_TARGET(object))
#define GC_REGISTER_LONG_LINK(link, object) GC_register_long_link(link, GC_LINK_TARGET(object))
// These take any pointer into the object.
#define GC_GENERAL_REGISTER_DISAPPEARING_LINK_SAFE(link, object)                                   \
    GC_general_register_disappearing_link(link, GC_base_C(object))
#define GC_REGISTER_LONG_LINK_SAFE(link, object) GC_register_long_link(link, GC_base_C(object))

#define GC_CHANGE_STUBBORN(object) GC_change_stubborn(object)
#define GC_END_STUBBORN_CHANGE(object)                                                             \
    GC_CHOOSE(GC_end_stubborn_change, GC_debug_end_stubborn_change)(object)
#define GC_PTR_STORE_AND_DIRTY(field, pointer)                                                     \
    GC_CHOOSE(GC_ptr_store_and_dirty, GC_debug_ptr_store_and_dirty)(field, pointer)

// p + n, p += n, p++, p-- and *field = p. GC_DEBUG checks that the pointer stays in its object, and
// that the stored one will be seen. Arguments may be evaluated twice.
#ifdef GC_DEBUG
#define GC_CHECKED_STEP(step, p, n)                                                                \
    ((__typeof__(p))step((void **)&(p), (ptrdiff_t)(n) * (ptrdiff_t)sizeof *(p)))
#define GC_PTR_ADD(p, n) ((__typeof__((p) + 0))GC_same_obj((void *)((p) + (n)), (void *)(p)))
#define GC_PRE_INCR(p, n) GC_CHECKED_STEP(GC_pre_incr, p, n)
#define GC_POST_INCR(p) GC_CHECKED_STEP(GC_post_incr, p, 1)
#define GC_POST_DECR(p) GC_CHECKED_STEP(GC_post_incr, p, -1)
#else
#define GC_PTR_ADD(p, n) ((p) + (n))
#define GC_PRE_INCR(p, n) ((p) += (n))
#define GC_POST_INCR(p) ((p)++)
#define GC_POST_DECR(p) ((p)--)
#endif
#define GC_PTR_STORE(field, p)                                                                     \
    (*(void **)GC_CHOOSE(, GC_is_visible)((void *)(field)) =                                       \
         GC_CHOOSE(, GC_is_valid_displacement)((void *)(p)))

#endif
