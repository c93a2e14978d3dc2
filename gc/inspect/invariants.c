#include "gc/inspect/invariants.h"

#include "gc/heap/pages.h"
#include "gc/os/message.h"

#include <string.h>

#define REQUIRE(condition, address, promise)                                                       \
    (tam_likely(condition) ? (void)0 : broken(address, promise))

struct totals {
    size_t used_pages;
    size_t resident_pages;
    size_t blocks;
    struct tam_census live;
};

static TAM_COLD void broken(const void *address, const char *promise)
{
    tam_fatal("verify: the heap is damaged at %p: %s", address, promise);
}

static bool is_all_zero(const void *begin, size_t bytes)
{
    const uint8_t *at = begin;
    return bytes == 0 || (at[0] == 0 && memcmp(at, at + 1, bytes - 1) == 0);
}

static void check_no_objects(const char *begin, const char *end)
{
    REQUIRE(is_all_zero(tam_state_at(begin), (size_t)(end - begin) / TAM_GRANULE), begin,
            "only the start of a cell may have a state");
}

static void check_object(const struct tam_page *block, const char *cell, unsigned state)
{
    size_t bytes = tam_block_cell_bytes(block);
    unsigned usual = tam_kind_state(&tam_kinds[block->kind], bytes);
    unsigned shape = tam_state_shape(state);
    bool attributed = shape == TAM_SHAPE_LEAF || shape == tam_shape_conservative(bytes);
    REQUIRE(state & tam_space.colour, cell, "a sweep must leave only marked objects");
    REQUIRE(shape == tam_state_shape(usual) || (block->mixed && attributed), cell,
            "an object's shape must suit its kind and size");
    REQUIRE(block->mixed || tam_state_is_pinned(state) == tam_state_is_pinned(usual), cell,
            "an object must be as collectable as its kind");
}

// Returns how many are occupied.
static size_t check_cells(const struct tam_page *block)
{
    size_t occupied = 0;
    size_t bytes = tam_block_cell_bytes(block);
    const char *cell = tam_block_address(block);
    for (size_t left = tam_block_cells(block); left > 0; left--, cell += bytes) {
        unsigned state = tam_state_load(cell);
        occupied += state != TAM_STATE_FREE;
        if (tam_state_is_object(state))
            check_object(block, cell, state);
        check_no_objects(cell + TAM_GRANULE, cell + bytes);
    }
    check_no_objects(cell, tam_block_address(block) + tam_block_pages(block) * TAM_PAGE);
    return occupied;
}

static void check_block_pages(const struct tam_page *block)
{
    const char *address = tam_block_address(block);
    size_t page = tam_block_number(block);
    REQUIRE(block->size_class <= TAM_CLASS_LARGE && block->kind < tam_kind_count, address,
            "a block's class and kind must exist");
    size_t pages = tam_block_pages(block);
    REQUIRE(page > 0 && pages > 0 && pages <= tam_space_pages() - page, address,
            "a block must lie in the heap");
    for (size_t i = 0; i < pages; i++) {
        REQUIRE(block[i].distance == i && block[i].size_class == block->size_class &&
                    block[i].kind == block->kind,
                address + i * TAM_PAGE, "each page of a block must lead to its first");
        REQUIRE(!tam_bitmap_test(TAM_BITMAP_FREE, page + i) &&
                    tam_bitmap_test(TAM_BITMAP_RESIDENT, page + i),
                address + i * TAM_PAGE, "a block's pages must be resident and not free");
    }
}

static void check_block(const struct tam_page *block, struct totals *totals)
{
    check_block_pages(block);
    size_t occupied = check_cells(block);
    // A block's owner may have been stopped anywhere, and does not keep the count.
    REQUIRE(block->owned ||
                (occupied > 0 && block->free_cells == tam_block_cells(block) - occupied),
            tam_block_address(block), "a block's count of free cells must match its states");
    totals->blocks++;
    totals->used_pages += tam_block_pages(block);
    *(tam_kind_is_leaf(&tam_kinds[block->kind]) ? &totals->live.leaf : &totals->live.scanned) +=
        occupied * tam_block_cell_bytes(block);
}

static void check_unused_page(size_t page)
{
    const char *address = tam_page_address(page);
    REQUIRE(is_all_zero(&tam_space.pages[page], sizeof(struct tam_page)), address,
            "a page outside any block must have an empty entry");
    REQUIRE(tam_bitmap_test(TAM_BITMAP_FREE, page) || !tam_bitmap_test(TAM_BITMAP_RESIDENT, page),
            address, "a resident page must be free or in a block");
    check_no_objects(address, address + TAM_PAGE);
}

static void check_vacant_list(unsigned kind, unsigned size_class, size_t most_blocks)
{
    size_t length = 0;
    for (size_t page = tam_kinds[kind].vacant[size_class]; page;
         page = tam_space.pages[page].next) {
        REQUIRE(page < tam_space_pages() && ++length <= most_blocks, tam_page_address(page),
                "a list of blocks must end");
        const struct tam_page *block = &tam_space.pages[page];
        REQUIRE(block->distance == 0 && block->kind == kind && block->size_class == size_class &&
                    !block->owned && block->free_cells > 0,
                tam_page_address(page), "a listed block must be of its list's sort, and have room");
    }
}

void tam_invariants_check(struct tam_census live)
{
    struct totals totals = {0};
    for (size_t page = 0; page < tam_space_pages();) {
        const struct tam_page *entry = &tam_space.pages[page];
        if (entry->size_class == TAM_CLASS_NONE) {
            check_unused_page(page++);
        } else {
            check_block(entry, &totals);
            page += tam_block_pages(entry);
        }
    }
    for (size_t page = 0; page < tam_space_pages(); page += 64)
        totals.resident_pages +=
            (size_t)__builtin_popcountll(*tam_bitmap_word(TAM_BITMAP_RESIDENT, page));
    for (unsigned kind = 0; kind < tam_kind_count; kind++)
        for (unsigned size_class = 1; size_class < TAM_CLASSES; size_class++)
            check_vacant_list(kind, size_class, totals.blocks);

    const void *heap = tam_page_address(0);
    REQUIRE(tam_footprint.used == totals.used_pages * TAM_PAGE &&
                tam_footprint.resident == totals.resident_pages * TAM_PAGE,
            heap, "the counts of used and resident bytes must match the pages");
    REQUIRE(live.scanned == totals.live.scanned && live.leaf == totals.live.leaf, heap,
            "the count of live bytes must match the states");
}
