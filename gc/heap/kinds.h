// Kinds: how the objects of a block are cleared, scanned and reclaimed.
#pragma once

#include "gc/heap/classes.h"

#include <gc/gc_disclaim.h>
#include <gc/gc_mark.h>

// The first four numbers are part of Boehm's interface.
enum {
    TAM_KIND_LEAF,
    TAM_KIND_SCANNED,
    TAM_KIND_PINNED_SCANNED,
    TAM_KIND_PINNED_LEAF,
    TAM_KIND_TYPED, // See gc/mark/layout.h.
    TAM_BUILT_IN_KINDS,
    TAM_MAX_KINDS = 256,
};

struct tam_kind {
    GC_word descriptor;
    bool adds_size; // The cell's size is added to the descriptor.
    bool cleared;
    bool pinned;
    bool keeps_referents; // Even a dead object's referents live until it has been disclaimed.
    GC_disclaim_proc disclaim;
    GC_describe_type_fn describe;
    uint32_t vacant[TAM_CLASSES]; // Lists of unowned blocks that have free cells.
};

// Never moves, so it can be read without the lock.
extern TAM_HIDDEN struct tam_kind *tam_kinds;
extern TAM_HIDDEN unsigned tam_kind_count;

// May be called again.
bool tam_kinds_init(void);

// Needs the collector lock.
unsigned tam_kind_add(GC_word descriptor, bool adds_size, bool cleared);

TAM_INLINE bool tam_kind_is_leaf(const struct tam_kind *kind)
{
    return kind->descriptor == GC_DS_LENGTH && !kind->adds_size;
}

TAM_INLINE bool tam_kind_is_described(const struct tam_kind *kind)
{
    return kind->descriptor != GC_DS_LENGTH;
}

// Numbers the pairs of a built-in kind and a class, for the bins of gc/heap/bin.h. Never 0.
TAM_INLINE unsigned tam_built_in_bin(unsigned kind, unsigned size_class)
{
    static_assert(TAM_BUILT_IN_KINDS * TAM_CLASSES <= UINT8_MAX, "a page has one byte for it");
    return kind * TAM_CLASSES + size_class;
}

// The state of a new object.
TAM_INLINE unsigned tam_kind_state(const struct tam_kind *kind, size_t cell_bytes)
{
    unsigned shape = tam_kind_is_described(kind) ? TAM_SHAPE_BY_KIND
                     : tam_kind_is_leaf(kind)    ? TAM_SHAPE_LEAF
                                                 : tam_shape_conservative(cell_bytes);
    return shape | (kind->pinned ? TAM_PINNED : 0);
}
