// Typed objects: those of TAM_KIND_TYPED, whose cell ends in a trailer that says which words are
// pointers.
//
// The last word is a descriptor. Two procedure numbers extend Boehm's forms: one names a bitmap too
// long for a word, and one says that three more words come before it, a struct tam_layout.
#pragma once

#include "gc/mark/marker.h"

enum {
    TAM_FIRST_LAYOUT_PROCEDURE = GC_MAX_MARK_PROCS - 2,
    TAM_PROCEDURE_LONG_BITMAP = TAM_FIRST_LAYOUT_PROCEDURE,
    TAM_PROCEDURE_REPEATED,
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

// Bit i of the bitmap is set if word i may be a pointer.
GC_word tam_layout_describe(const GC_word *bitmap, size_t bits);

TAM_INLINE size_t tam_layout_trailer_bytes(struct tam_layout layout)
{
    return sizeof(GC_word) + (layout.stride || layout.phase ? sizeof layout : 0);
}

// The trailer before the cell's end must still be zero. The last word makes it take effect.
TAM_INLINE void tam_layout_write(char *cell_end, struct tam_layout layout)
{
    tam_word *last = (tam_word *)cell_end - 1;
    GC_word descriptor = layout.descriptor;
    if (tam_layout_trailer_bytes(layout) > sizeof descriptor) {
        ((struct tam_layout *)last)[-1] = layout;
        descriptor = GC_MAKE_PROC(TAM_PROCEDURE_REPEATED, 0);
    }
    __atomic_store_n(last, descriptor, __ATOMIC_RELEASE);
    tam_compiler_barrier();
}
struct tam_layout tam_layout_read(struct tam_object object);

// Scans part of an object whose descriptor names one of the two procedures.
void tam_layout_scan(struct tam_marker *marker, struct tam_object object, GC_word descriptor,
                     struct tam_span part);
