// Scanning one object whatever its shape: Boehm's descriptors, and mark procedures.
#pragma once

#include "gc/mark/marker.h"

enum tam_scan_time {
    TAM_SCAN_LAZILY, // A long object may be left to the next drain.
    TAM_SCAN_NOW,
};

// Follows a per-object descriptor to the real one.
TAM_INLINE GC_word tam_descriptor_of(struct tam_object object)
{
    const struct tam_kind *kind = &tam_kinds[object.block->kind];
    GC_word descriptor = kind->descriptor + (kind->adds_size ? object.bytes : 0);
    while ((descriptor & GC_DS_TAGS) == GC_DS_PER_OBJECT) {
        GC_signed_word offset = (GC_signed_word)(descriptor & ~(GC_word)GC_DS_TAGS);
        const char *type = *(const char *const *)object.begin;
        if (offset >= 0)
            descriptor = *(const tam_word *)(object.begin + offset);
        else
            descriptor = type ? *(const tam_word *)(type - offset - GC_INDIR_PER_OBJ_BIAS) : 0;
    }
    return descriptor;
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
    size_t index = 63 - (size_t)__builtin_ctzl(*bits);
    *bits &= *bits - 1;
    return index;
}

// Marks what the object points to.
void tam_scan_object(struct tam_marker *marker, const void *begin, unsigned shape,
                     enum tam_scan_time time);

// These need the collector lock.
unsigned tam_procedure_add(GC_mark_proc procedure);
void tam_procedure_set(unsigned index, GC_mark_proc procedure);

// A procedure's mark-stack pointer is opaque to it, so the marker stands in for that.
TAM_INLINE struct tam_marker *tam_marker_of(struct GC_ms_entry *stack_pointer)
{
    return (struct tam_marker *)stack_pointer;
}
