#include "gc/heap/sweep.h"

#include "gc/heap/tenancy.h"
#include "gc/heap/vacancies.h"

enum {
    VECTORS_PER_PAGE = TAM_PAGE_GRANULES / sizeof(tam_bytes16),
    // With less room than this, a page's holes cost more to visit than they are worth.
    LEAST_FREE_GRANULES = TAM_PAGE_GRANULES / 8,
    ROOMY_GRANULES_PER_CELL = 8,
    UNKNOWN = -1,
};

// What is left of the cells that start on a page. In granules.
struct tally {
    size_t live;
    size_t starts;
    size_t end; // From the page's start. Exact only if the last cell reaches past the page.
    bool has_binned;
};

bool tam_sweeping;

static struct {
    enum tam_sweep sort;
    bool thrifty;
    size_t page; // All before it have been swept.
    size_t end;
    struct tam_census census;
} sweep;

static struct tam_census last_census;

// The stretch with room that is being put together.
struct offer {
    struct tam_stretch stretch;
    unsigned kind;
    size_t starts;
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

// Whole vectors are written back, so no other thread may be changing a state on the page.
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

static void count(const struct tam_page *entry, size_t bytes, bool exposed)
{
    if (tam_kind_is_leaf(&tam_kinds[entry->kind])) {
        sweep.census.leaf += bytes;
    } else {
        sweep.census.scanned += bytes;
        sweep.census.exposed += exposed ? bytes : 0;
    }
}

static void sweep_out_of_turn(size_t page)
{
    struct tam_page *entry = &tam_space.pages[page];
    count(entry, kill_and_tally(page).live * TAM_GRANULE, true);
    entry->touched = true; // Its counts are not kept.
}

void tam_sweep_page_now(size_t page)
{
    tam_assert_held(&tam_heap_lock);
    if (sweep.sort == TAM_SWEEP_HAND_FREED || tam_space.pages[page].use != TAM_PAGE_CELLS ||
        !tam_bitmap_fill(TAM_BITMAP_UNSWEPT, false, page, page + 1))
        return;
    sweep_out_of_turn(page);
}

void tam_sweep_begin(enum tam_sweep sort, bool thrifty)
{
    tam_assert_held(&tam_heap_lock);
    tam_assert(!tam_sweeping);
    sweep = (__typeof__(sweep)){.sort = sort, .thrifty = thrifty, .end = tam_space_pages()};
    __atomic_store_n(&tam_sweeping, true, __ATOMIC_RELAXED);
    tam_vacancies_clear();
    for (size_t page = 0; page < sweep.end; page += 64) {
        uint64_t owned = *tam_bitmap_word(TAM_BITMAP_OWNED, page);
        *tam_bitmap_word(TAM_BITMAP_UNSWEPT, page) =
            ~(*tam_bitmap_word(TAM_BITMAP_FREE, page) | owned);
        for (; sort != TAM_SWEEP_HAND_FREED && owned; owned &= owned - 1) {
            size_t next = page + (size_t)__builtin_ctzll(owned);
            if (tam_space.pages[next].use == TAM_PAGE_CELLS)
                sweep_out_of_turn(next);
        }
    }
}

static void make_offer(struct offer *offer)
{
    if (offer->stretch.pages) {
        bool roomy = offer->stretch.free_granules >= ROOMY_GRANULES_PER_CELL * offer->starts;
        tam_vacancies_add(offer->kind, roomy ? TAM_GRAIN_ROOMY : TAM_GRAIN_FINE, offer->stretch);
    }
    *offer = (struct offer){0};
}

static void add_to_offer(struct offer *offer, size_t page, const struct tam_page *entry)
{
    if (offer->stretch.page + offer->stretch.pages != page || offer->kind != entry->kind ||
        offer->stretch.pages == TAM_MAX_STRETCH_PAGES) {
        make_offer(offer);
        offer->stretch.page = (uint32_t)page;
        offer->kind = entry->kind;
    }
    offer->stretch.pages++;
    offer->stretch.free_granules += entry->free;
    offer->starts += entry->starts;
}

// Brings the page's counts up to date, and returns false if it is empty. *overhang is that into
// this page, and becomes that into the next.
TAM_INLINE bool recount(size_t page, struct tam_page *entry, ptrdiff_t *overhang)
{
    bool kills = sweep.sort != TAM_SWEEP_HAND_FREED;
    if (sweep.sort != TAM_SWEEP_FULL && !__atomic_load_n(&entry->touched, __ATOMIC_RELAXED)) {
        *overhang = UNKNOWN;
        return true;
    }
    size_t entering = *overhang == UNKNOWN ? tam_overhang_into(page) : (size_t)*overhang;
    struct tally tally = kills ? kill_and_tally(page) : tally_cells(page, false);
    size_t leaving = tam_saturating_sub(tam_max(tally.end, entering), TAM_PAGE_GRANULES);
    // Without `kills`, threads are freeing cells meanwhile, and the sums need not agree.
    size_t covered = tam_min(tam_saturating_sub(entering + tally.live, leaving), TAM_PAGE_GRANULES);
    *overhang = (ptrdiff_t)leaving;
    entry->live = (uint16_t)tally.live;
    entry->free = (uint8_t)tam_min(TAM_PAGE_GRANULES - covered, UINT8_MAX);
    entry->starts = (uint8_t)tam_min(tally.starts, UINT8_MAX);
    // A binned cell can become a young object at any time.
    if (kills)
        entry->touched = tally.has_binned;
    return entering || tally.starts;
}

// Sweeps the pages of cells from `page` on, and returns the first that is something else.
static size_t sweep_cells(size_t page, size_t end)
{
    const size_t least_free = sweep.thrifty ? 1 : LEAST_FREE_GRANULES;
    struct offer offer = {0};
    ptrdiff_t overhang = UNKNOWN;
    size_t empty_from = page;
    for (; page < end && tam_space.pages[page].use == TAM_PAGE_CELLS; page++) {
        struct tam_page *entry = &tam_space.pages[page];
        if (!recount(page, entry, &overhang))
            continue;
        if (empty_from < page)
            tam_tenancy_close(empty_from, page - empty_from);
        empty_from = page + 1;
        bool full = entry->free < least_free;
        bool settled = full && !entry->touched;
        uint64_t *word = tam_bitmap_word(TAM_BITMAP_FULL, page);
        *word = (*word & ~(UINT64_C(1) << page % 64)) | (uint64_t)settled << page % 64;
        count(entry, (size_t)entry->live * TAM_GRANULE, !settled);
        if (full)
            sweep.census.stranded += (size_t)entry->free * TAM_GRANULE;
        else
            add_to_offer(&offer, page, entry);
    }
    if (empty_from < page)
        tam_tenancy_close(empty_from, page - empty_from);
    make_offer(&offer);
    return page;
}

static size_t sweep_large(size_t page)
{
    struct tam_page *entry = &tam_space.pages[page];
    size_t end = page + entry->pages;
    const char *begin = tam_page_address(page);
    uint8_t kept = sweep.sort == TAM_SWEEP_HAND_FREED ? UINT8_MAX : (uint8_t)tam_space.colour;
    if (tam_state_load(begin) & kept) {
        count(entry, (size_t)entry->pages * TAM_PAGE, false);
        tam_bitmap_fill(TAM_BITMAP_FULL, tam_bitmap_test(TAM_BITMAP_SCANNABLE, page), page, end);
    } else {
        tam_state_store(begin, TAM_STATE_FREE);
        tam_tenancy_close(page, entry->pages);
    }
    return end;
}

void tam_sweep_step(size_t pages)
{
    tam_assert_held(&tam_heap_lock);
    if (!tam_sweeping)
        return;
    size_t page = sweep.page;
    while (pages &&
           (page = tam_bitmap_find(TAM_BITMAP_UNSWEPT, true, page, sweep.end)) < sweep.end) {
        size_t end = page + 1; // Past an object that was being made, or a foreign mapping.
        if (tam_space.pages[page].use == TAM_PAGE_CELLS) {
            end = page + tam_min(pages, sweep.end - page);
            end = sweep_cells(page, tam_bitmap_find(TAM_BITMAP_UNSWEPT, false, page, end));
            pages -= end - page;
        } else {
            end = tam_space.pages[page].use == TAM_PAGE_LARGE_FIRST ? sweep_large(page) : end;
            pages--;
        }
        tam_bitmap_fill(TAM_BITMAP_UNSWEPT, false, page, end);
        page = end;
    }
    sweep.page = page;
    if (page < sweep.end)
        return;
    if (sweep.sort != TAM_SWEEP_HAND_FREED)
        last_census = sweep.census;
    __atomic_store_n(&tam_sweeping, false, __ATOMIC_RELEASE);
}

struct tam_census tam_sweep_census(void)
{
    return last_census;
}

void tam_sweep_erase_marks(void)
{
    tam_assert(!tam_sweeping);
    for (size_t page = 0; page < tam_space_pages(); page++) {
        struct tam_page *entry = &tam_space.pages[page];
        if (entry->use != TAM_PAGE_CELLS && entry->use != TAM_PAGE_LARGE_FIRST)
            continue;
        entry->touched = true;
        tam_bytes16 *states = (tam_bytes16 *)(tam_space.states + page * TAM_PAGE_GRANULES);
        for (size_t i = 0; i < VECTORS_PER_PAGE; i++)
            states[i] &= (tam_bytes16)(states[i] >= TAM_UNCOLLECTABLE) | TAM_SHAPE_MASK;
    }
}
