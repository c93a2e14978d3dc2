// Inline allocation from free lists that the program keeps, one array for each thread and kind.
#ifndef GC_INLINE_H
#define GC_INLINE_H

#include "gc.h"
#include "gc_tiny_fl.h"

GC_BEGIN_DECLS

// The kinds of GC_malloc_atomic and GC_malloc.
#define GC_I_PTRFREE 0
#define GC_I_NORMAL 1

// GC_malloc for any collectable kind. The second is another name for the first.
GC_ALLOCATOR(1) void *GC_malloc_kind(size_t size, int kind);
GC_ALLOCATOR(1) void *GC_malloc_kind_global(size_t size, int kind);

// Stores a list of new objects, chained through their first words, or NULL if memory is exhausted.
// The size is a whole number of granules. While interior pointers are on, it includes the padding,
// so the last word must hold no pointer. The links of pointer-free objects are not followed: the
// program has to mark each object on such a list itself.
GC_API void GC_generic_malloc_many(size_t size, int kind, void **list);

// Prints the free objects that the collector has ready for this kind and size.
GC_API void GC_print_free_list(int kind, size_t granules);

// Always 0: with interior pointers on, each request is padded by a byte.
GC_API int GC_get_dont_add_byte_at_end(void);

#define GC_PTRS_TO_WHOLE_GRANULES(pointers) GC_PTRS_TO_GRANULES((pointers) + GC_GRANULE_PTRS - 1)

#define GC_EXPECT(value, expected) __builtin_expect(value, expected)
#ifndef GC_PREFETCH_FOR_WRITE
#define GC_PREFETCH_FOR_WRITE(address) __builtin_prefetch(address, 1)
#endif

// Until it is first filled, a list may hold a small count of what was allocated without it. Returns
// nonzero, and advances the count, if this request should go without it too.
static inline int GC_tiny_list_is_deferred(void **list, size_t granules, GC_word direct)
{
    GC_word count = (GC_word)*list;
    if (count == 0 || count > direct)
        return 0;
    *list = (void *)(count + granules + 1);
    return 1;
}

// Takes an object from a list, filling the list first if it is empty or holds a count.
static inline void *GC_tiny_list_take(void **list, size_t granules, GC_word direct, int kind)
{
    size_t size = GC_RAW_BYTES_FROM_INDEX(granules ? granules : 1);
    void *object;
    // A collection would free the tail of a pointer-free list, so these are never put on one.
    if (kind == GC_I_PTRFREE)
        return GC_malloc_atomic(size);
    if (GC_EXPECT((GC_word)*list <= direct + GC_TINY_FREELISTS + 1, 0)) {
        GC_generic_malloc_many(size, kind, list);
        if (!*list)
            return GC_get_oom_fn()(size);
    }
    object = *list;
    GC_ptr_store_and_dirty(list, GC_NEXT(object));
    GC_PREFETCH_FOR_WRITE(*list);
    return object;
}

// Sets `result` to an object of some granules from `lists`, an array of GC_TINY_FREELISTS pointers
// in scanned memory, and then runs the statement `init`, which should overwrite the link in the
// object's first word. Larger objects come from the expression `fallback` instead. So do about the
// first `direct` granules of each list that starts as (void *)1 and not as NULL.
#define GC_FAST_MALLOC_GRANS(result, granules, lists, direct, kind, fallback, init)                \
    do {                                                                                           \
        size_t GC_index = (granules);                                                              \
        if (GC_index >= GC_TINY_FREELISTS ||                                                       \
            GC_tiny_list_is_deferred((lists) + GC_index, GC_index, direct)) {                      \
            (result) = (fallback);                                                                 \
        } else {                                                                                   \
            (result) = GC_tiny_list_take((lists) + GC_index, GC_index, direct, kind);              \
            if (result) {                                                                          \
                init;                                                                              \
            }                                                                                      \
        }                                                                                          \
    } while (0)

// Rounds up.
#define GC_WORDS_TO_WHOLE_GRANULES(words) GC_WORDS_TO_GRANULES((words) + (GC_GRANULE_WORDS - 1))

// The same for a size in words, which gets its padding, with GC_malloc_kind as the fallback.
#define GC_MALLOC_WORDS_KIND(result, words, lists, kind, init)                                     \
    do {                                                                                           \
        size_t GC_granules = GC_WORDS_TO_WHOLE_GRANULES((words) + !!GC_all_interior_pointers);     \
        GC_FAST_MALLOC_GRANS(result, GC_granules, lists, 0, kind,                                  \
                             GC_malloc_kind(GC_RAW_BYTES_FROM_INDEX(GC_granules), kind), init);    \
    } while (0)

// A zeroed, scanned object and a pointer-free one.
#define GC_MALLOC_WORDS(result, words, lists)                                                      \
    GC_MALLOC_WORDS_KIND(result, words, lists, GC_I_NORMAL, GC_NEXT(result) = NULL)
#define GC_MALLOC_ATOMIC_WORDS(result, words, lists)                                               \
    GC_MALLOC_WORDS_KIND(result, words, lists, GC_I_PTRFREE, (void)0)

// A scanned object that holds two given pointers.
#define GC_CONS(result, first, second, lists)                                                      \
    do {                                                                                           \
        void *GC_first = (void *)(first);                                                          \
        void *GC_second = (void *)(second);                                                        \
        GC_MALLOC_WORDS_KIND(result, 2, lists, GC_I_NORMAL,                                        \
                             (GC_ptr_store_and_dirty((void **)(result), GC_first),                 \
                              GC_ptr_store_and_dirty((void **)(result) + 1, GC_second)));          \
    } while (0)

GC_END_DECLS

#endif
