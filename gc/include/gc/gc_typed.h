// Typed objects, in which only the words that a bitmap names are scanned.
#ifndef GC_TYPED_H
#define GC_TYPED_H

#include "gc.h"

GC_BEGIN_DECLS

// A bitmap is an array of words, with a bit for each word of a type, lowest bit first.
typedef GC_word *GC_bitmap;
#define GC_WORDSZ (sizeof(GC_word) * 8)
#define GC_get_bit(bitmap, word) (1 & (bitmap)[(word) / GC_WORDSZ] >> (word) % GC_WORDSZ)
#define GC_set_bit(bitmap, word) ((bitmap)[(word) / GC_WORDSZ] |= (GC_word)1 << (word) % GC_WORDSZ)

// A field's place in its type, the type's length, and the length of its bitmap, all in words.
#define GC_WORD_OFFSET(type, field) (offsetof(type, field) / sizeof(GC_word))
#define GC_WORD_LEN(type) (sizeof(type) / sizeof(GC_word))
#define GC_OFFSETOF_IN_PTRS(type, field) GC_WORD_OFFSET(type, field)
#define GC_SIZEOF_IN_PTRS(type) GC_WORD_LEN(type)
#define GC_BITMAP_SIZE(type) ((GC_WORD_LEN(type) + (GC_WORDSZ - 1)) / GC_WORDSZ)

// Turns the first `words` bits into a descriptor; later words hold no pointers. A descriptor may
// take memory that is never freed, so make one for each type and not for each object.
typedef GC_word GC_descr;
GC_API GC_descr GC_make_descriptor(const GC_word *bitmap, size_t words);

// A zeroed object with that layout. The second is another name for the first.
GC_ALLOCATOR(1) void *GC_malloc_explicitly_typed(size_t size, GC_descr layout);
GC_ALLOCATOR(1) void *GC_malloc_explicitly_typed_ignore_off_page(size_t size, GC_descr layout);
// A zeroed array whose elements each have that layout. If they hold pointers and their size is no
// whole number of words, every word is scanned.
GC_API GC_ATTR_MALLOC GC_ATTR_CALLOC_SIZE(1, 2) void *GC_calloc_explicitly_typed(size_t count,
                                                                                 size_t size,
                                                                                 GC_descr layout);

// The same in two steps, of which the second may be repeated. `prepared_size` is the structure's
// own. The first returns 0 if no array can be that large.
#define GC_CALLOC_TYPED_DESCR_WORDS 8
#define GC_CALLOC_TYPED_DESCR_PTRS 1
struct GC_calloc_typed_descr_s {
    GC_word opaque[GC_CALLOC_TYPED_DESCR_WORDS];
};
GC_API int GC_calloc_prepare_explicitly_typed(struct GC_calloc_typed_descr_s *prepared,
                                              size_t prepared_size, size_t count, size_t size,
                                              GC_descr layout) GC_ATTR_NONNULL(1);
GC_API GC_ATTR_MALLOC void *
GC_calloc_do_explicitly_typed(const struct GC_calloc_typed_descr_s *prepared, size_t prepared_size)
    GC_ATTR_NONNULL(1);

// Under GC_DEBUG these make debugging objects, which are scanned whole.
#define GC_MALLOC_EXPLICITLY_TYPED(size, layout)                                                   \
    GC_CHOOSE(GC_malloc_explicitly_typed(size, layout), ((void)(layout), GC_MALLOC(size)))
#define GC_MALLOC_EXPLICITLY_TYPED_IGNORE_OFF_PAGE(size, layout)                                   \
    GC_MALLOC_EXPLICITLY_TYPED(size, layout)
#define GC_CALLOC_EXPLICITLY_TYPED(count, size, layout)                                            \
    GC_CHOOSE(GC_calloc_explicitly_typed(count, size, layout),                                     \
              ((void)(layout), GC_MALLOC(GC_array_bytes(count, size))))

GC_END_DECLS

#endif
