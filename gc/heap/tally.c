#include "gc/heap/tally.h"

#include "gc/heap/cull_loop.h"
#include "gc/heap/restless.h"

enum { UNKNOWN = -1 };

size_t tam_tally_out_of_turn(size_t page)
{
    return tam_bitmap_test(TAM_BITMAP_RESTLESS, page) ? tam_restless_cull(page)
                                                      : tam_cull(page).live;
}

// The cell that reaches into this page may start on one that has not been tallied yet, and is then
// dead if it is unmarked. On a page that has been swept, an unmarked cell is a new object.
static size_t surviving_overhang(size_t page, bool kills)
{
    size_t start = tam_cell_around(page * TAM_PAGE_GRANULES - 1);
    bool is_dead = kills && !(tam_space.states[start] & tam_space.colour) &&
                   tam_bitmap_test(TAM_BITMAP_UNSWEPT, start / TAM_PAGE_GRANULES);
    return is_dead ? 0 : tam_overhang_into(page);
}

// Takes the overhang into this page, and returns that into the next.
TAM_INLINE size_t recount(size_t page, size_t entering, bool kills)
{
    struct tam_page *entry = &tam_space.pages[page];
    struct tam_remains left = kills ? tam_cull(page) : tam_cull_loop(page, false);
    size_t leaving = tam_saturating_sub(tam_max(left.end, entering), TAM_PAGE_GRANULES);
    // Without `kills`, threads are freeing cells meanwhile, and the sums need not agree.
    size_t covered = tam_min(tam_saturating_sub(entering + left.live, leaving), TAM_PAGE_GRANULES);
    entry->live = left.live;
    entry->free =
        (uint8_t)tam_min(TAM_PAGE_GRANULES - covered, UINT8_MAX - (entering || left.starts));
    entry->starts = (uint8_t)tam_min(left.starts, UINT8_MAX);
    // A binned cell can become a young object at any time.
    if (kills)
        entry->touched = left.has_binned;
    return leaving;
}

void tam_tally_pages(size_t page, size_t end, enum tam_sweep sort)
{
    const bool kills = sort != TAM_SWEEP_HAND_FREED;
    for (ptrdiff_t overhang = UNKNOWN; page < end; page++) {
        struct tam_page entry = tam_page_entry(page);
        // A page that was no page of cells when the sweep began loses its bit before it becomes
        // one.
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (entry.use != TAM_PAGE_CELLS || !tam_bitmap_test(TAM_BITMAP_UNSWEPT, page) ||
            (sort != TAM_SWEEP_FULL && !entry.touched)) {
            overhang = UNKNOWN;
            continue;
        }
        size_t entering = overhang == UNKNOWN ? surviving_overhang(page, kills) : (size_t)overhang;
        overhang = (ptrdiff_t)recount(page, entering, kills);
    }
}
