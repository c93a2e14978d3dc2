#include "gc/alloc/attributes.h"

#include "gc/alloc/edit.h"
#include "gc/heap/cards.h"

unsigned tam_attributes_of(struct tam_object object)
{
    unsigned sort = tam_state_sort(object.state);
    return (tam_state_is_uncollectable(object.state) ? 0 : TAMIS_COLLECTABLE) |
           (sort == TAM_SORT_LEAF ? 0 : TAMIS_SCANNED) |
           (sort == TAM_SORT_DESCRIBED ? TAMIS_TYPED : 0);
}

// The object keeps its colour, as a marked object may be all that points to it. One that becomes
// collectable counts as marked for the same reason.
static uint8_t state_with(unsigned state, unsigned attributes)
{
    unsigned sort = attributes & TAMIS_TYPED     ? TAM_SORT_DESCRIBED
                    : attributes & TAMIS_SCANNED ? TAM_SORT_SCANNED
                                                 : TAM_SORT_LEAF;
    unsigned colour = !(attributes & TAMIS_COLLECTABLE)   ? TAM_UNCOLLECTABLE
                      : tam_state_is_uncollectable(state) ? tam_space.colour
                                                          : state & TAM_UNCOLLECTABLE;
    return (uint8_t)(colour | sort | (state & TAM_LENGTH_MASK));
}

bool tam_attributes_set(void *begin, unsigned attributes)
{
    struct tam_object object = tam_object_starting_at(begin);
    if (attributes & TAMIS_TYPED && !tam_kind_is_described(&tam_kinds[object.page->kind]))
        return false;
    if (attributes == tam_attributes_of(object))
        return true;
    TAM_EDIT_SCOPE();
    uint8_t old = (uint8_t)tam_state_load(begin);
    // A marker may be painting it.
    while (!__atomic_compare_exchange_n(tam_state_at(begin), &old, state_with(old, attributes),
                                        true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    bool uncollectable = !(attributes & TAMIS_COLLECTABLE);
    GC_non_gc_bytes += (size_t)(uncollectable - tam_state_is_uncollectable(old)) * object.bytes;
    object.page->notes |= TAM_NOTE_ALTERED;
    if (attributes & TAMIS_SCANNED) {
        size_t page = tam_page_of(begin);
        tam_bitmap_fill(TAM_BITMAP_SCANNABLE, true, page, tam_object_end_page(object));
        tam_cards_set_object(object);
    }
    if (uncollectable)
        tam_bitmap_fill(TAM_BITMAP_ROOTED, true, tam_page_of(begin), tam_object_end_page(object));
    return true;
}
