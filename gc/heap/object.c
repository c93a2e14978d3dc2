#include "gc/heap/object.h"

#include "gc/heap/extent.h"

size_t tam_cell_far_around(size_t granule)
{
    size_t page = granule / TAM_PAGE_GRANULES;
    struct tam_page entry = tam_page_entry(page);
    if (entry.use == TAM_PAGE_UNUSED)
        return 0;
    if (entry.use != TAM_PAGE_CELLS)
        return (page - (entry.use == TAM_PAGE_LARGE_REST ? entry.distance : 0)) * TAM_PAGE_GRANULES;
    for (size_t back = 63; back < TAM_MAX_CELL_GRANULES + 63; back += 64) {
        uint64_t starts = tam_bytes64_having(tam_space.states + granule - back, UINT8_MAX);
        if (starts)
            return tam_cell_if_around(granule - back + 63 - (size_t)__builtin_clzll(starts),
                                      granule);
    }
    return 0;
}

static void visit_page(size_t page, tam_object_visitor *visit, void *context)
{
    size_t first = page * TAM_PAGE_GRANULES;
    for (size_t granule = first; granule < first + TAM_PAGE_GRANULES; granule += 64) {
        uint64_t starts = tam_bytes64_having(tam_space.states + granule, UINT8_MAX);
        for (; starts; starts &= starts - 1) {
            struct tam_object object = tam_object_starting_at(
                tam_granule_address(granule + (size_t)__builtin_ctzll(starts)));
            if (tam_state_is_object(object.state))
                visit(object, context);
        }
    }
}

void tam_pages_visit_objects(size_t page, size_t end, tam_object_visitor *visit, void *context)
{
    while ((page = tam_bitmap_find(TAM_BITMAP_FREE, false, page, end)) < end) {
        struct tam_page entry = tam_page_entry(page);
        if (entry.use == TAM_PAGE_CELLS || entry.use == TAM_PAGE_LARGE_FIRST)
            visit_page(page, visit, context);
        page += entry.use == TAM_PAGE_LARGE_FIRST ? entry.pages : 1;
    }
}

void tam_heap_visit_objects(tam_object_visitor *visit, void *context)
{
    tam_pages_visit_objects(0, tam_space_pages(), visit, context);
}

void tam_rooted_visit_objects(tam_object_visitor *visit, void *context)
{
    TAM_FOR_EACH_RUN (TAM_BITMAP_ROOTED, page, end, 0, tam_space_pages())
        tam_pages_visit_objects(page, end, visit, context);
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
