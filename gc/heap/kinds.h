// Kinds: how the objects of a page are cleared, scanned and reclaimed.
#pragma once

#include "gc/heap/classes.h"

#include <gc/gc_disclaim.h>
#include <gc/gc_mark.h>

// The first four numbers are part of Boehm's interface.
enum {
    TAM_KIND_LEAF,
    TAM_KIND_SCANNED,
    TAM_KIND_UNCOLLECTABLE_SCANNED,
    TAM_KIND_UNCOLLECTABLE_LEAF,
    TAM_PLAIN_KINDS,
    TAM_KIND_TYPED = TAM_PLAIN_KINDS, // See gc/mark/layout.h.
    TAM_BUILT_IN_KINDS,
    TAM_MAX_KINDS = 256,
};

struct tam_kind {
    GC_word descriptor;
    bool adds_size; // The cell's size is added to the descriptor.
    bool cleared;
    bool uncollectable;
    bool keeps_referents; // Even a dead object's referents live until it has been disclaimed.
    GC_disclaim_proc disclaim;
    GC_describe_type_fn describe;
};

// Never moves, so it can be read without the lock.
extern TAM_HIDDEN struct tam_kind *tam_kinds;
extern TAM_HIDDEN unsigned tam_kind_count;

// May be called again.
bool tam_kinds_init(void);

unsigned tam_kind_add(GC_word descriptor, bool adds_size, bool cleared);

TAM_INLINE bool tam_kind_is_leaf(const struct tam_kind *kind)
{
    return kind->descriptor == GC_DS_LENGTH && !kind->adds_size;
}

TAM_INLINE bool tam_kind_is_described(const struct tam_kind *kind)
{
    return kind->descriptor != GC_DS_LENGTH;
}

// The state of a new object, less its length.
TAM_INLINE unsigned tam_kind_state(const struct tam_kind *kind)
{
    unsigned sort = tam_kind_is_described(kind) ? TAM_SORT_DESCRIBED
                    : tam_kind_is_leaf(kind)    ? TAM_SORT_LEAF
                                                : TAM_SORT_SCANNED;
    return sort | (kind->uncollectable ? TAM_UNCOLLECTABLE : 0);
}
