#include "gc/alloc/attributes.h"

#include "gc/os/lock.h"

unsigned tam_attributes_of(struct tam_object object)
{
    unsigned shape = tam_state_shape(object.state);
    return (tam_state_is_pinned(object.state) ? 0 : TAMIS_COLLECTABLE) |
           (shape == TAM_SHAPE_LEAF ? 0 : TAMIS_SCANNED) |
           (shape == TAM_SHAPE_BY_KIND ? TAMIS_TYPED : 0);
}

// The object keeps its colour, as an old object may be all that points to it. One that becomes
// collectable counts as old for the same reason.
bool tam_attributes_set(void *begin, unsigned attributes)
{
    TAM_LOCK_SCOPE();
    struct tam_object object = tam_object_starting_at(begin);
    if (attributes & TAMIS_TYPED && !tam_kind_is_described(&tam_kinds[object.block->kind]))
        return false;
    if (attributes == tam_attributes_of(object))
        return true;
    unsigned shape = attributes & TAMIS_TYPED     ? TAM_SHAPE_BY_KIND
                     : attributes & TAMIS_SCANNED ? tam_shape_conservative(object.bytes)
                                                  : TAM_SHAPE_LEAF;
    bool was_pinned = tam_state_is_pinned(object.state);
    bool pinned = !(attributes & TAMIS_COLLECTABLE);
    unsigned colour = pinned       ? TAM_PINNED
                      : was_pinned ? tam_space.colour
                                   : object.state & TAM_PINNED;
    GC_non_gc_bytes += (size_t)(pinned - was_pinned) * object.bytes;
    object.block->mixed = object.block->touched = true;
    tam_state_store(begin, shape | colour);
    return true;
}
