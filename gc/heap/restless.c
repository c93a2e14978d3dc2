#include "gc/heap/restless.h"

#include "gc/heap/cull_loop.h"

static size_t restless_pages;

void tam_restless_add(size_t page, size_t pages)
{
    tam_assert_held(&tam_heap_lock);
    restless_pages += tam_bitmap_fill(TAM_BITMAP_RESTLESS, true, page, page + pages);
}

void tam_restless_remove(size_t page, size_t pages)
{
    if (restless_pages)
        restless_pages -= tam_bitmap_fill(TAM_BITMAP_RESTLESS, false, page, page + pages);
}

// In each cell that has just the colour `from`, keeps the bits in `kept` and adds those in `added`.
static void change_cells(size_t page, uint8_t from, uint8_t kept, uint8_t added)
{
    uint8_t *states = tam_space.states + page * TAM_PAGE_GRANULES;
    for (const uint8_t *end = states + TAM_PAGE_GRANULES; states < end;
         states += sizeof(tam_bytes16)) {
        const tam_bytes16 seen = *(const volatile tam_bytes16 *)states;
        unsigned cells = tam_bytes16_mask(
            (tam_bytes16)(((seen & TAM_UNCOLLECTABLE) == from) & (seen != TAM_STATE_FREE)));
        for (; cells; cells &= cells - 1) {
            int at = __builtin_ctz(cells);
            __atomic_store_n(&states[at], (uint8_t)((seen[at] & kept) | added), __ATOMIC_RELAXED);
        }
    }
}

static uint8_t unmarked_colour(void)
{
    return (uint8_t)(tam_space.colour ^ TAM_UNCOLLECTABLE);
}

void tam_restless_condemn(void)
{
    TAM_FOR_EACH_RUN (TAM_BITMAP_RESTLESS, run, run_end, 0, restless_pages ? tam_space_pages() : 0)
        for (size_t page = run; page < run_end; page++)
            change_cells(page, 0, TAM_SHAPE_MASK, unmarked_colour());
}

size_t tam_restless_cull(size_t page)
{
    change_cells(page, unmarked_colour(), 0, TAM_STATE_FREE);
    return tam_cull_loop(page, false).live;
}

void tam_restless_erase_marks(size_t page)
{
    change_cells(page, TAM_COLOUR_A, TAM_SHAPE_MASK, 0);
    change_cells(page, TAM_COLOUR_B, TAM_SHAPE_MASK, 0);
}
