// The way from an address to its object. Nothing here takes a lock.
//
// About an object that the caller keeps alive, the answers are exact. About any other address they
// may be out of date at once, but they never lead outside the space.
#pragma once

#include "gc/heap/bitmap.h"
#include "gc/heap/kinds.h"
#include "gc/os/bytes16.h"

struct tam_object {
    char *begin; // NULL for no object.
    size_t bytes;
    struct tam_page *page; // The one that it starts on.
    unsigned state;
};

// In one piece, as another thread may be giving the page a new use.
TAM_INLINE struct tam_page tam_page_entry(size_t page)
{
    struct tam_page entry;
    __atomic_load(&tam_space.pages[page], &entry, __ATOMIC_RELAXED);
    return entry;
}

// The class of the cell that starts at this granule with this state.
TAM_INLINE unsigned tam_cell_class(size_t granule, unsigned state)
{
    unsigned length = state & TAM_LENGTH_MASK;
    return tam_likely(length < TAM_LENGTH_LONG) ? length : *tam_class_at(granule);
}

// Its size, or that of the large object.
TAM_INLINE size_t tam_cell_granules(size_t granule, unsigned state)
{
    unsigned length = state & TAM_LENGTH_MASK;
    if (tam_likely(length < TAM_LENGTH_LONG))
        return length;
    size_t granules = tam_class_granules[*tam_class_at(granule)];
    if (tam_likely(granules))
        return granules;
    struct tam_page entry = tam_page_entry(granule / TAM_PAGE_GRANULES);
    return entry.use == TAM_PAGE_LARGE_FIRST ? (size_t)entry.pages * TAM_PAGE_GRANULES : 0;
}

// `start` is the nearest granule with a state, at or before `granule`.
TAM_INLINE size_t tam_cell_if_around(size_t start, size_t granule)
{
    return granule - start < tam_cell_granules(start, tam_space.states[start]) ? start : 0;
}

size_t tam_cell_far_around(size_t granule);

// The first granule of the cell or large object that covers this one, or 0.
TAM_INLINE size_t tam_cell_around(size_t granule)
{
    unsigned starts = tam_bytes16_nonzero(*(const tam_bytes16 *)(tam_space.states + granule - 15));
    if (tam_unlikely(!starts))
        return tam_cell_far_around(granule);
    return tam_cell_if_around(granule - (size_t)(__builtin_clz(starts) - 16), granule);
}

// How many granules, from the start of this page on, belong to a cell that starts before it.
TAM_INLINE size_t tam_overhang_into(size_t page)
{
    size_t first = page * TAM_PAGE_GRANULES;
    size_t start = tam_cell_around(first - 1);
    size_t end = start ? start + tam_cell_granules(start, tam_space.states[start]) : 0;
    return tam_saturating_sub(end, first);
}

// `begin` is known to be the start of an object.
TAM_INLINE struct tam_object tam_object_starting_at(const void *begin)
{
    unsigned state = __atomic_load_n(tam_state_at(begin), __ATOMIC_ACQUIRE); // Before its class.
    return (struct tam_object){(char *)begin,
                               tam_cell_granules(tam_granule_of(begin), state) * TAM_GRANULE,
                               &tam_space.pages[tam_page_of(begin)], state};
}

// The start of the allocated object that any address points into, or NULL.
TAM_INLINE char *tam_object_base(const void *address)
{
    if (!tam_space_contains(address))
        return NULL;
    size_t granule = tam_granule_of(address);
    if (tam_space.states[granule] == TAM_STATE_FREE)
        granule = tam_cell_around(granule);
    return tam_state_is_object(tam_space.states[granule]) ? tam_granule_address(granule) : NULL;
}

TAM_INLINE struct tam_object tam_object_at(const void *address)
{
    const char *begin = tam_object_base(address);
    return begin ? tam_object_starting_at(begin) : (struct tam_object){0};
}

TAM_INLINE bool tam_object_is_large(struct tam_object object)
{
    return object.page->use == TAM_PAGE_LARGE_FIRST;
}

// The page after the last that the object lies on.
TAM_INLINE size_t tam_object_end_page(struct tam_object object)
{
    return tam_page_of(object.begin + object.bytes - 1) + 1;
}

// Makes a small object's cell free space, for the next sweep to offer.
TAM_INLINE void tam_cell_drop(const char *begin, size_t bytes)
{
    for (size_t page = tam_page_of(begin); page <= tam_page_of(begin + bytes - 1); page++)
        __atomic_store_n(&tam_space.pages[page].touched, true, __ATOMIC_RELAXED);
    tam_state_store(begin, TAM_STATE_FREE);
}

// Asks to be told if the object that this address is in, if any, is freed by hand.
TAM_INLINE void tam_object_note_registered(const void *address)
{
    tam_assert_held(&tam_collector_lock);
    const char *begin = tam_object_base(address);
    if (begin)
        tam_space.pages[tam_page_of(begin)].notes |= TAM_NOTE_REGISTERED;
}

typedef void tam_object_visitor(struct tam_object object, void *context);

// In address order, the objects that start on these pages. Until a sweep is over, they include the
// dead ones that it has yet to reach.
void tam_pages_visit_objects(size_t page, size_t end, tam_object_visitor *visit, void *context);
void tam_heap_visit_objects(tam_object_visitor *visit, void *context);
// Those on the pages of TAM_BITMAP_ROOTED.
void tam_rooted_visit_objects(tam_object_visitor *visit, void *context);
