#include "gc/heap/block.h"

#include "gc/heap/extent.h"
#include "gc/heap/pages.h"

#include <string.h>

static void enter_pages(struct tam_page *block, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        block[i] = (struct tam_page){
            .distance = (uint32_t)i, .size_class = block->size_class, .kind = block->kind};
}

struct tam_page *tam_block_open(size_t page, size_t pages, unsigned kind, unsigned size_class)
{
    struct tam_page *block = &tam_space.pages[page];
    bool large = size_class == TAM_CLASS_LARGE;
    *block = (struct tam_page){
        .size_class = (uint8_t)size_class,
        .kind = (uint8_t)kind,
        .owned = true,
        .touched = true,
        .free_cells = large ? 0 : tam_classes[size_class].cells,
        .pages = large ? (uint32_t)pages : 0,
    };
    tam_block_set_watched(block, 0);
    enter_pages(block, 1, pages);
    return block;
}

void tam_block_extend(struct tam_page *block, size_t pages)
{
    enter_pages(block, block->pages, block->pages + pages);
    block->pages += (uint32_t)pages;
}

void tam_block_free_pages(size_t page, size_t pages)
{
    memset(&tam_space.pages[page], 0, pages * sizeof(struct tam_page));
    tam_pages_give(page, pages);
}

void tam_block_visit_objects(struct tam_page *block, tam_object_visitor *visit, void *context)
{
    size_t bytes = tam_block_cell_bytes(block);
    char *cell = tam_block_address(block);
    for (size_t left = tam_block_cells(block); left > 0; left--, cell += bytes) {
        unsigned state = tam_state_load(cell);
        if (tam_state_is_object(state))
            visit((struct tam_object){cell, bytes, block, state}, context);
    }
}

void tam_heap_visit_objects(tam_object_visitor *visit, void *context)
{
    TAM_FOR_EACH_BLOCK (block)
        tam_block_visit_objects(block, visit, context);
}

bool tam_heap_extent(const void *address, char **begin, char **end)
{
    struct tam_object object = tam_object_at(address);
    if (!object.begin)
        return false;
    *begin = object.begin;
    *end = object.begin + object.bytes;
    return true;
}
