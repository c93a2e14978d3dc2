// Typed objects: those of TAM_KIND_TYPED, whose cell ends in a trailer that says which words are
// pointers.
//
// The last word is a descriptor. Two procedure numbers extend Boehm's forms: one names a bitmap too
// long for a word, and one says that three more words come before it, a struct tam_layout.
#pragma once

#include "gc/mark/marker.h"

enum {
    TAM_FIRST_LAYOUT_PROCEDURE = GC_MAX_MARK_PROCS - 2,
};

// Word i of the object is a pointer if the descriptor says so of word (i + phase) % stride.
struct tam_layout {
    GC_word descriptor;
    size_t stride; // 0 if the pattern does not repeat.
    size_t phase;
};

TAM_INLINE unsigned tam_descriptor_procedure(GC_word descriptor)
{
    return (descriptor >> GC_DS_TAG_BITS) % GC_MAX_MARK_PROCS;
}

TAM_INLINE GC_word tam_descriptor_environment(GC_word descriptor)
{
    return descriptor >> (GC_DS_TAG_BITS + GC_LOG_MAX_MARK_PROCS);
}

// Bit i of the bitmap is set if word i may be a pointer. Needs the collector lock.
GC_word tam_layout_describe(const GC_word *bitmap, size_t bits);

TAM_INLINE size_t tam_layout_trailer_bytes(struct tam_layout layout)
{
    return sizeof(GC_word) + (layout.stride || layout.phase ? sizeof layout : 0);
}

// The object's trailer must still be zero.
void tam_layout_write(struct tam_object object, struct tam_layout layout);
struct tam_layout tam_layout_read(struct tam_object object);

// For a descriptor that names one of the two procedures.
void tam_layout_scan(struct tam_marker *marker, struct tam_object object, GC_word descriptor);
