#include "gc/heap/tally.h"

enum { VECTORS_PER_PAGE = TAM_PAGE_GRANULES / sizeof(tam_bytes16), UNKNOWN = -1 };

// What is left of the cells that start on a page. In granules.
struct tally {
    size_t live;
    size_t starts;
    size_t end; // From the page's start. Exact only if the last cell reaches past the page.
    bool has_binned;
};

static void add_long_cells(struct tally *tally, size_t page)
{
    size_t first = page * TAM_PAGE_GRANULES;
    const tam_bytes16 *states = (const tam_bytes16 *)(tam_space.states + first);
    for (size_t i = 0; i < VECTORS_PER_PAGE; i += 4) {
        uint64_t longs = 0;
#pragma GCC unroll 4
        for (size_t j = 0; j < 4; j++) {
            tam_bytes16 lengths = states[i + j] & TAM_LENGTH_MASK;
            longs |= (uint64_t)tam_bytes16_mask((tam_bytes16)(lengths == TAM_LENGTH_LONG))
                     << 16 * j;
        }
        for (; longs; longs &= longs - 1) {
            size_t start = 16 * i + (size_t)__builtin_ctzll(longs);
            size_t granules = tam_class_granules[*tam_class_at(first + start)];
            tally->live += granules - TAM_LENGTH_LONG;
            tally->end = tam_max(tally->end, start + granules);
        }
    }
}

TAM_INLINE struct tally tally_cells(size_t page, bool kills)
{
    tam_bytes16 *states = (tam_bytes16 *)(tam_space.states + page * TAM_PAGE_GRANULES);
    const uint8_t kept = kills ? (uint8_t)tam_space.colour : UINT8_MAX;
    tam_bytes16 any = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < VECTORS_PER_PAGE; i++)
        any |= states[i];
    if (!tam_bytes16_nonzero(any & kept)) {
#pragma GCC unroll 16
        for (size_t i = 0; kills && i < VECTORS_PER_PAGE; i++) {
            states[i] = (tam_bytes16){0};
            tam_compiler_barrier(); // The compiler's own string instruction is slower.
        }
        return (struct tally){0};
    }

    tam_bytes16 lengths = {0}, dead = {0}, longs = {0}, binned = {0}, left = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < VECTORS_PER_PAGE; i++) {
        tam_bytes16 goes = (tam_bytes16)((states[i] & kept) == 0);
        left = states[i] & ~goes;
        if (kills)
            states[i] = left;
        dead -= goes;
        lengths += left & TAM_LENGTH_MASK;
        longs |= (tam_bytes16)((left & TAM_LENGTH_MASK) == TAM_LENGTH_LONG);
        binned |= (tam_bytes16)((left & (uint8_t)~TAM_LENGTH_MASK) == TAM_STATE_BINNED);
    }
    struct tally tally = {.live = tam_bytes16_sum(lengths),
                          .starts = TAM_PAGE_GRANULES - tam_bytes16_sum(dead),
                          .has_binned = tam_bytes16_mask(binned)};
    size_t last =
        TAM_PAGE_GRANULES - 16 + (31 - (size_t)__builtin_clz(tam_bytes16_nonzero(left) | 1));
    tally.end = last + (((const uint8_t *)states)[last] & TAM_LENGTH_MASK);
    if (tam_bytes16_mask(longs))
        add_long_cells(&tally, page);
    return tally;
}

static TAM_NOINLINE struct tally kill_and_tally(size_t page)
{
    return tally_cells(page, true);
}

size_t tam_tally_out_of_turn(size_t page)
{
    return kill_and_tally(page).live;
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
    struct tally tally = kills ? kill_and_tally(page) : tally_cells(page, false);
    size_t leaving = tam_saturating_sub(tam_max(tally.end, entering), TAM_PAGE_GRANULES);
    // Without `kills`, threads are freeing cells meanwhile, and the sums need not agree.
    size_t covered = tam_min(tam_saturating_sub(entering + tally.live, leaving), TAM_PAGE_GRANULES);
    entry->live = (uint16_t)tally.live;
    entry->free =
        (uint8_t)tam_min(TAM_PAGE_GRANULES - covered, UINT8_MAX - (entering || tally.starts));
    entry->starts = (uint8_t)tam_min(tally.starts, UINT8_MAX);
    // A binned cell can become a young object at any time.
    if (kills)
        entry->touched = tally.has_binned;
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
