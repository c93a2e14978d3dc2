// Blocks, and the way from an address to its object.
#pragma once

#include "gc/heap/bitmap.h"
#include "gc/heap/kinds.h"

struct tam_object {
    char *begin; // NULL for no object.
    size_t bytes;
    struct tam_page *block;
    unsigned state;
};

TAM_INLINE size_t tam_block_number(const struct tam_page *block)
{
    return (size_t)(block - tam_space.pages);
}

TAM_INLINE char *tam_block_address(const struct tam_page *block)
{
    return tam_page_address(tam_block_number(block));
}

TAM_INLINE bool tam_block_is_large(const struct tam_page *block)
{
    return block->size_class == TAM_CLASS_LARGE;
}

TAM_INLINE size_t tam_block_pages(const struct tam_page *block)
{
    return tam_block_is_large(block) ? block->pages : tam_classes[block->size_class].pages;
}

TAM_INLINE size_t tam_block_cells(const struct tam_page *block)
{
    return tam_block_is_large(block) ? 1 : tam_classes[block->size_class].cells;
}

TAM_INLINE size_t tam_block_cell_bytes(const struct tam_page *block)
{
    return tam_block_is_large(block) ? (size_t)block->pages * TAM_PAGE
                                     : tam_classes[block->size_class].cell_bytes;
}

// The address is in the space. Outside any block, the result's class is TAM_CLASS_NONE.
TAM_INLINE struct tam_page *tam_block_of(const void *address)
{
    struct tam_page *page = &tam_space.pages[tam_page_of(address)];
    return page - page->distance;
}

// `begin` is known to be the start of an object.
TAM_INLINE struct tam_object tam_object_starting_at(const void *begin)
{
    struct tam_page *block = tam_block_of(begin);
    return (struct tam_object){(char *)begin, tam_block_cell_bytes(block), block,
                               tam_state_load(begin)};
}

// The offset in the heap of the cell around this offset. Outside blocks, and in the slack at a
// block's end, the result is some place whose state is free.
TAM_INLINE uintptr_t tam_cell_offset(uintptr_t offset)
{
    const struct tam_page *page = &tam_space.pages[offset >> TAM_PAGE_SHIFT];
    const struct tam_class *cells = &tam_classes[page->size_class];
    uintptr_t block = ((offset >> TAM_PAGE_SHIFT) - page->distance) << TAM_PAGE_SHIFT;
    return block + ((offset - block) * cells->reciprocal >> 32) * cells->cell_bytes;
}

// The start of the allocated object that any address points into, or NULL. Takes no lock.
TAM_INLINE char *tam_object_base(const void *address)
{
    if (!tam_space_contains(address))
        return NULL;
    char *cell = (char *)tam_space.base + tam_cell_offset((uintptr_t)address - tam_space.base);
    return tam_state_is_object(tam_state_load(cell)) ? cell : NULL;
}

TAM_INLINE struct tam_object tam_object_at(const void *address)
{
    const char *begin = tam_object_base(address);
    return begin ? tam_object_starting_at(begin) : (struct tam_object){0};
}

// The first block at or after a page, or NULL.
TAM_INLINE struct tam_page *tam_block_from(size_t page)
{
    size_t end = tam_space_pages();
    for (; page < end; page = tam_bitmap_find(TAM_BITMAP_FREE, false, page + 1, end))
        if (tam_likely(tam_space.pages[page].size_class != TAM_CLASS_NONE))
            return &tam_space.pages[page];
    return NULL;
}

// In address order. Needs the collector lock.
#define TAM_FOR_EACH_BLOCK(block)                                                                  \
    for (struct tam_page * (block) = tam_block_from(0); (block);                                   \
         (block) = tam_block_from(tam_block_number(block) + tam_block_pages(block)))

typedef void tam_object_visitor(struct tam_object object, void *context);

void tam_block_visit_objects(struct tam_page *block, tam_object_visitor *visit, void *context);
void tam_heap_visit_objects(tam_object_visitor *visit, void *context);

// Enters pages that were just taken in the page table, as a block owned by the caller.
struct tam_page *tam_block_open(size_t page, size_t pages, unsigned kind, unsigned size_class);
// Adds pages that were just taken to the end of a large object.
void tam_block_extend(struct tam_page *block, size_t pages);
// Frees pages whose states are all free.
void tam_block_free_pages(size_t page, size_t pages);

TAM_INLINE void tam_block_set_watched(struct tam_page *block, unsigned watched)
{
    bool plain = !watched && !tam_block_is_large(block) && block->kind < TAM_BUILT_IN_KINDS;
    block->watched = (uint8_t)watched;
    block->bin = plain ? (uint8_t)tam_built_in_bin(block->kind, block->size_class) : 0;
}

// Asks to be told when an object in the same block as this address, if any, is freed by hand.
TAM_INLINE void tam_block_watch(const void *address)
{
    if (tam_space_contains(address))
        tam_block_set_watched(tam_block_of(address), tam_block_of(address)->watched | 1U);
}
