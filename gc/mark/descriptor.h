// Scanning one object whatever its shape: Boehm's descriptors, and mark procedures.
#pragma once

#include "gc/mark/marker.h"

// Whether the program's threads are stopped, so that its mark procedures may be called and its
// memory outside the heap may be read. Changes only while no helper is at work.
extern TAM_HIDDEN bool tam_marking_in_pause;

// Stands for a descriptor that cannot be read now.
#define TAM_DESCRIPTOR_LATER GC_DS_PER_OBJECT

GC_word tam_descriptor_in_type(struct tam_marker *marker, const char *object, GC_word descriptor);

// Follows a per-object descriptor to the real one.
TAM_INLINE GC_word tam_descriptor_of(struct tam_marker *marker, struct tam_object object)
{
    // Pairs with the fence after the cell was cleared.
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    const struct tam_kind *kind = &tam_kinds[object.page->kind];
    GC_word descriptor = kind->descriptor + (kind->adds_size ? object.bytes : 0);
    while ((descriptor & GC_DS_TAGS) == GC_DS_PER_OBJECT) {
        if (tam_unlikely((GC_signed_word)descriptor < 0))
            return tam_descriptor_in_type(marker, object.begin, descriptor);
        descriptor = *(const tam_word *)(object.begin + (descriptor & ~(GC_word)GC_DS_TAGS));
    }
    return descriptor;
}

// If the program has freed the object since it was found, its size may be another's.
TAM_INLINE size_t tam_readable_bytes(struct tam_object object)
{
    return tam_min(object.bytes, tam_space_pages() * TAM_PAGE - tam_offset_of(object.begin));
}

// The bits of a bitmap descriptor that lie within an object. The highest is its first word.
TAM_INLINE GC_word tam_descriptor_bits(GC_word descriptor, size_t object_bytes)
{
    return descriptor &
           ~(UINT64_MAX >> tam_min(object_bytes / sizeof(GC_word), 64 - GC_DS_TAG_BITS));
}

// Clears one of the bits, and returns the index of its word.
TAM_INLINE size_t tam_descriptor_next_word(GC_word *bits)
{
    size_t index = 63 - (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return index;
}

// Marks what an object of this sort points to. Where its words can be told apart, only those within
// `part` are read.
void tam_scan_part(struct tam_marker *marker, struct tam_object object, unsigned sort,
                   struct tam_span part);
// As tam_scan_part, but by a given descriptor, which is not a per-object one.
void tam_scan_as(struct tam_marker *marker, struct tam_object object, GC_word descriptor,
                 struct tam_span part);

// Has one of the program's mark procedures scan an object, now or as soon as that is allowed.
void tam_procedure_call(struct tam_marker *marker, char *object, GC_word descriptor);

TAM_INLINE void tam_scan_object(struct tam_marker *marker, struct tam_object object, unsigned sort)
{
    const char *end = object.begin + tam_readable_bytes(object);
    tam_scan_part(marker, object, sort, tam_span_between(object.begin, end, TAM_REACH_HEAP));
}

// These need the collector lock.
bool tam_procedures_in_use(void);
unsigned tam_procedure_add(GC_mark_proc procedure);
void tam_procedure_set(unsigned index, GC_mark_proc procedure);

// A procedure's mark-stack pointer is opaque to it, so the marker stands in for that.
TAM_INLINE struct tam_marker *tam_marker_of(struct GC_ms_entry *stack_pointer)
{
    return (struct tam_marker *)stack_pointer;
}
