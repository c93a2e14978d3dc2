#include "gc/inspect/invariants.h"

#include "gc/heap/pages.h"

#include <string.h>

#define REQUIRE(condition, address, promise)                                                       \
    (tam_likely(condition) ? (void)0 : broken(address, promise))

struct totals {
    size_t used_pages;
    size_t resident_pages;
    size_t covered_to; // A granule: the end of the last cell.
    size_t live_bytes;
};

static TAM_COLD void broken(const void *address, const char *promise)
{
    tam_fatal("verify: the heap is damaged at %p: %s", address, promise);
}

static bool is_all_zero(const void *begin, size_t bytes)
{
    const uint8_t *at = begin;
    return at[0] == 0 && memcmp(at, at + 1, bytes - 1) == 0;
}

static void check_object(struct tam_object object)
{
    unsigned usual = tam_kind_state(&tam_kinds[object.page->kind]);
    unsigned sort = tam_state_sort(object.state);
    bool altered = object.page->notes & TAM_NOTE_ALTERED;
    REQUIRE(object.state & tam_space.colour, object.begin,
            "a sweep must leave only marked objects");
    REQUIRE(sort == tam_state_sort(usual) ||
                (altered && (sort == TAM_SORT_LEAF || sort == TAM_SORT_SCANNED)),
            object.begin, "an object's sort must suit its kind");
    REQUIRE(altered ||
                tam_state_is_uncollectable(object.state) == tam_state_is_uncollectable(usual),
            object.begin, "an object must be as collectable as its kind");
    for (size_t page = tam_page_of(object.begin); page < tam_object_end_page(object); page++) {
        REQUIRE(sort == TAM_SORT_LEAF || tam_bitmap_test(TAM_BITMAP_SCANNABLE, page), object.begin,
                "the pages of an object with pointers must be scannable");
        REQUIRE(!tam_state_is_uncollectable(object.state) ||
                    tam_bitmap_test(TAM_BITMAP_ROOTED, page),
                object.begin, "the pages of an uncollectable object must be rooted");
    }
}

static void check_pages_of(struct tam_object cell)
{
    size_t first = tam_page_of(cell.begin);
    bool large = tam_object_is_large(cell);
    REQUIRE(cell.bytes > 0 && tam_object_end_page(cell) <= tam_space_pages(), cell.begin,
            "a cell must lie in the heap");
    REQUIRE(large ? cell.bytes == (size_t)cell.page->pages * TAM_PAGE &&
                        (uintptr_t)cell.begin % TAM_PAGE == 0
                  : cell.page->use == TAM_PAGE_CELLS && cell.bytes <= TAM_MAX_CELL,
            cell.begin, "a cell must suit its page's use");
    for (size_t page = first + 1; page < tam_object_end_page(cell); page++) {
        const struct tam_page *entry = &tam_space.pages[page];
        REQUIRE(entry->kind == cell.page->kind &&
                    (large ? entry->use == TAM_PAGE_LARGE_REST && entry->distance == page - first
                           : entry->use == TAM_PAGE_CELLS),
                tam_page_address(page), "all the pages of a cell must be used alike");
    }
}

static void check_cells(size_t page, struct totals *totals)
{
    for (size_t granule = page * TAM_PAGE_GRANULES; granule < (page + 1) * TAM_PAGE_GRANULES;
         granule++) {
        if (tam_space.states[granule] == TAM_STATE_FREE)
            continue;
        struct tam_object cell = tam_object_starting_at(tam_granule_address(granule));
        REQUIRE(granule >= totals->covered_to, cell.begin,
                "only the start of a cell may have a state");
        check_pages_of(cell);
        if (tam_state_is_object(cell.state))
            check_object(cell);
        totals->covered_to = granule + cell.bytes / TAM_GRANULE;
        totals->live_bytes += cell.bytes;
    }
}

static void check_page(size_t page, struct totals *totals)
{
    const char *address = tam_page_address(page);
    const struct tam_page *entry = &tam_space.pages[page];
    bool is_free = tam_bitmap_test(TAM_BITMAP_FREE, page);
    bool is_resident = tam_bitmap_test(TAM_BITMAP_RESIDENT, page);
    bool has_cells = !is_all_zero(tam_state_at(address), TAM_PAGE_GRANULES);
    totals->resident_pages += is_resident;
    REQUIRE(!tam_bitmap_test(TAM_BITMAP_UNSWEPT, page), address, "a sweep must reach every page");
    if (entry->use == TAM_PAGE_UNUSED) {
        REQUIRE(is_all_zero(entry, sizeof *entry) && !has_cells, address,
                "an unused page must have an empty entry and no states");
        REQUIRE(is_free || !is_resident, address, "a resident page must be free or in use");
        return;
    }
    totals->used_pages++;
    REQUIRE(page > 0 && entry->use <= TAM_PAGE_LARGE_REST && entry->kind < tam_kind_count, address,
            "a page's use and kind must exist");
    REQUIRE(!is_free && is_resident, address, "a page in use must be resident and not free");
    if (has_cells)
        check_cells(page, totals);
}

void tam_invariants_check(const struct tam_report *report)
{
    struct totals totals = {0};
    for (size_t page = 0; page < tam_space_pages(); page++)
        check_page(page, &totals);
    const void *heap = tam_page_address(0);
    REQUIRE(tam_footprint.used == totals.used_pages * TAM_PAGE &&
                tam_footprint.resident == totals.resident_pages * TAM_PAGE,
            heap, "the counts of used and resident bytes must match the pages");
    REQUIRE(report->young || tam_census_total(tam_sweep_census()) == totals.live_bytes, heap,
            "the count of live bytes must match the states");
}
