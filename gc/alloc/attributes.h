// An object's attributes, as in gc/tamis_block.h. They start as its kind's, but live in its state
// byte, so that they can change while it stays where it is.
#pragma once

#include "gc/heap/object.h"

#include <gc/tamis_block.h>

unsigned tam_attributes_of(struct tam_object object);

// The kind that an object with the same attributes would be allocated from.
TAM_INLINE unsigned tam_attributes_kind(unsigned attributes)
{
    bool scanned = attributes & TAMIS_SCANNED;
    if (attributes & TAMIS_COLLECTABLE)
        return scanned ? TAM_KIND_SCANNED : TAM_KIND_LEAF;
    return scanned ? TAM_KIND_UNCOLLECTABLE_SCANNED : TAM_KIND_UNCOLLECTABLE_LEAF;
}

TAM_INLINE unsigned tam_object_kind(struct tam_object object)
{
    return tam_unlikely(object.page->notes & TAM_NOTE_ALTERED) &&
                   object.page->kind <= TAM_KIND_UNCOLLECTABLE_LEAF
               ? tam_attributes_kind(tam_attributes_of(object))
               : object.page->kind;
}

// Returns false if TAMIS_TYPED is asked of an object that has no layout. No lock may be held.
bool tam_attributes_set(void *begin, unsigned attributes);
