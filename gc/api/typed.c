// Objects that carry a descriptor of their layout.
#include "gc/alloc/allocate.h"
#include "gc/heap/large.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"

#include <gc/gc_typed.h>

GC_descr GC_make_descriptor(const GC_word *bitmap, size_t bits)
{
    TAM_LOCK_SCOPE();
    return tam_layout_describe(bitmap, bits);
}

TAM_INLINE void *allocate_typed(size_t bytes, struct tam_layout layout)
{
    void *object = tam_try_allocate_typed(bytes, layout);
    return tam_likely(object) ? object : tam_out_of_memory(bytes);
}

void *GC_malloc_explicitly_typed(size_t bytes, GC_descr descriptor)
{
    return allocate_typed(bytes, (struct tam_layout){.descriptor = descriptor});
}

void *GC_malloc_explicitly_typed_ignore_off_page(size_t bytes, GC_descr descriptor)
    __attribute__((alias("GC_malloc_explicitly_typed")));

void *GC_calloc_explicitly_typed(size_t count, size_t element_bytes, GC_descr descriptor)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, element_bytes, &bytes))
        return tam_out_of_memory(SIZE_MAX);
    // No layout can repeat at such a stride, so all the words are scanned, or none.
    if (element_bytes % sizeof(GC_word))
        return descriptor ? tam_allocate(bytes, TAM_KIND_SCANNED)
                          : allocate_typed(bytes, (struct tam_layout){0});
    return allocate_typed(bytes, (struct tam_layout){.descriptor = descriptor,
                                                     .stride = element_bytes / sizeof(GC_word)});
}

enum { PREPARED_COUNT, PREPARED_BYTES, PREPARED_DESCRIPTOR };

static void check_prepared_size(const char *call, size_t bytes)
{
    if (bytes < sizeof(struct GC_calloc_typed_descr_s))
        tam_fatal("%s: %zu is not the size of struct GC_calloc_typed_descr_s", call, bytes);
}

int GC_calloc_prepare_explicitly_typed(struct GC_calloc_typed_descr_s *prepared, size_t own_bytes,
                                       size_t count, size_t element_bytes, GC_descr descriptor)
{
    check_prepared_size(__func__, own_bytes);
    *prepared = (struct GC_calloc_typed_descr_s){{[PREPARED_COUNT] = count,
                                                  [PREPARED_BYTES] = element_bytes,
                                                  [PREPARED_DESCRIPTOR] = descriptor}};
    return GC_array_bytes(count, element_bytes) < TAM_MAX_OBJECT;
}

void *GC_calloc_do_explicitly_typed(const struct GC_calloc_typed_descr_s *prepared,
                                    size_t own_bytes)
{
    check_prepared_size(__func__, own_bytes);
    return GC_calloc_explicitly_typed(prepared->opaque[PREPARED_COUNT],
                                      prepared->opaque[PREPARED_BYTES],
                                      prepared->opaque[PREPARED_DESCRIPTOR]);
}
