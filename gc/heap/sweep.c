#include "gc/heap/sweep.h"

#include "gc/heap/pages.h"
#include "gc/heap/restless.h"
#include "gc/heap/tally.h"
#include "gc/heap/tenancy.h"
#include "gc/heap/vacancies.h"
#include "gc/os/delay.h"

enum {
    // With less room than this, a page's holes cost more to visit than they are worth.
    LEAST_FREE_GRANULES = TAM_PAGE_GRANULES / 8,
    MOST_GAP_PAGES = TAM_MAX_CELL / TAM_PAGE,
};

bool tam_sweeping;

static struct {
    enum tam_sweep sort;
    bool thrifty;
    size_t page; // All before it have been swept.
    size_t end;
    struct tam_census census;
} sweep;

// Helpers tally whole chunks, just ahead of the sweep. A chunk's lock guards its `awaits_tally`,
// and is held while it is tallied.
static struct {
    bool are_welcome;  // Atomic.
    size_t next_chunk; // Atomic.
    struct {
        struct tam_lock lock;
    } __attribute__((aligned(64))) locks[16];
} helpers;

static struct tam_census last_census;

// The stretch with room that is being put together.
struct offer {
    struct tam_stretch stretch;
    unsigned kind;
    size_t starts;
};

static void count(const struct tam_page *entry, size_t bytes, bool exposed)
{
    sweep.census.visits++;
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
    count(entry, tam_tally_out_of_turn(page) * TAM_GRANULE, true);
    entry->touched = true; // Its counts are not kept.
}

void tam_sweep_page_now(size_t page)
{
    tam_assert_held(&tam_heap_lock);
    if (sweep.sort == TAM_SWEEP_HAND_FREED || tam_space.pages[page].use != TAM_PAGE_CELLS ||
        !tam_bitmap_test(TAM_BITMAP_UNSWEPT, page))
        return;
    tam_sweep_dismiss_helpers();
    tam_bitmap_fill(TAM_BITMAP_UNSWEPT, false, page, page + 1);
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
        tam_space.chunks[page / TAM_CHUNK_PAGES].awaits_tally = true;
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
    if (offer->stretch.pages)
        tam_vacancies_add(offer->kind, tam_grain_for(offer->stretch.free_granules, offer->starts),
                          offer->stretch);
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

// A few empty pages between survivors are the middle of a hole. On their own they would be too few
// for most cells of over a page, and so would the hole's two ends.
static bool offer_gap(struct offer *offer, size_t page, size_t end)
{
    const struct tam_page *entries = tam_space.pages;
    if (sweep.thrifty || end - page > MOST_GAP_PAGES ||
        offer->stretch.page + offer->stretch.pages != page ||
        !tam_vacancies_should_be_wide(offer->kind))
        return false;
    for (size_t next = page; next <= end; next++)
        if (entries[next].kind != offer->kind)
            return false;
    tam_bitmap_fill(TAM_BITMAP_FULL, false, page, end);
    for (; page < end; page++)
        add_to_offer(offer, page, &entries[page]);
    return true;
}

// Goes through the tallied pages of cells from `page` on, and returns the first that is something
// else.
static size_t sweep_cells(size_t page, size_t end)
{
    const size_t least_free = sweep.thrifty ? 1 : LEAST_FREE_GRANULES;
    struct offer offer = {0};
    size_t empty_from = page;
    for (; page < end && tam_space.pages[page].use == TAM_PAGE_CELLS; page++) {
        struct tam_page *entry = &tam_space.pages[page];
        if (tam_tally_is_empty(entry))
            continue;
        if (empty_from < page && !offer_gap(&offer, empty_from, page))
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
        size_t bytes = (size_t)entry->pages * TAM_PAGE;
        count(entry, bytes, false);
        sweep.census.new_large += entry->touched ? bytes : 0;
        entry->touched = false;
        tam_bitmap_fill(TAM_BITMAP_FULL, tam_bitmap_test(TAM_BITMAP_SCANNABLE, page), page, end);
    } else {
        tam_state_store(begin, TAM_STATE_FREE);
        tam_tenancy_close(page, entry->pages);
    }
    return end;
}

static struct tam_lock *lock_of(size_t chunk)
{
    return &helpers.locks[chunk % TAM_COUNT(helpers.locks)].lock;
}

static void tally_unless_done(size_t chunk)
{
    tam_assert_held(lock_of(chunk));
    if (!tam_space.chunks[chunk].awaits_tally)
        return;
    tam_tally_pages(chunk * TAM_CHUNK_PAGES, (chunk + 1) * TAM_CHUNK_PAGES, sweep.sort);
    __atomic_store_n(&tam_space.chunks[chunk].awaits_tally, false, __ATOMIC_RELAXED);
}

void tam_sweep_welcome_helpers(void)
{
    tam_assert_held(&tam_heap_lock);
    tam_assert(tam_sweeping);
    __atomic_store_n(&helpers.next_chunk, sweep.page / TAM_CHUNK_PAGES, __ATOMIC_RELAXED);
    __atomic_store_n(&helpers.are_welcome, true, __ATOMIC_RELEASE);
}

bool tam_sweep_help(void)
{
    size_t chunk = __atomic_fetch_add(&helpers.next_chunk, 1, __ATOMIC_RELAXED);
    TAM_SEIZABLE_SCOPE(lock_of(chunk));
    tam_hand_over_point();
    if (!__atomic_load_n(&helpers.are_welcome, __ATOMIC_ACQUIRE) ||
        chunk >= sweep.end / TAM_CHUNK_PAGES)
        return false;
    tally_unless_done(chunk);
    return true;
}

void tam_sweep_dismiss_helpers(void)
{
    tam_assert_held(&tam_heap_lock);
    if (!helpers.are_welcome)
        return;
    __atomic_store_n(&helpers.are_welcome, false, __ATOMIC_RELAXED);
    for (size_t i = 0; i < TAM_COUNT(helpers.locks); i++) {
        TAM_SCOPE_OF(lock_of(i), scope);
    }
}

void tam_sweep_forget_helpers(void)
{
    helpers = (__typeof__(helpers)){0};
}

static void sweep_chunk(size_t chunk)
{
    // Rather than wait for a helper, it does a later chunk meanwhile.
    while (!tam_try_lock(lock_of(chunk)))
        if (!tam_sweep_help()) {
            tam_lock(lock_of(chunk));
            break;
        }
    tally_unless_done(chunk);
    tam_unlock(lock_of(chunk));

    size_t last = (chunk + 1) * TAM_CHUNK_PAGES;
    for (size_t page = chunk * TAM_CHUNK_PAGES, end;
         (page = tam_bitmap_find(TAM_BITMAP_UNSWEPT, true, page, last)) < last; page = end) {
        unsigned use = tam_space.pages[page].use;
        if (use == TAM_PAGE_CELLS)
            end = sweep_cells(page, tam_bitmap_find(TAM_BITMAP_UNSWEPT, false, page, last));
        else // Any other is past an object that was being made, or a foreign mapping.
            end = use == TAM_PAGE_LARGE_FIRST ? sweep_large(page) : page + 1;
        tam_bitmap_fill(TAM_BITMAP_UNSWEPT, false, page, end);
    }
}

// In pages. What a helper could still do is mostly left to it, unless the heap would grow
// meanwhile.
static size_t cost_of(size_t chunk)
{
    if (!__atomic_load_n(&tam_space.chunks[chunk].awaits_tally, __ATOMIC_RELAXED))
        return TAM_CHUNK_PAGES / 4;
    size_t spare = tam_vacant_bytes + tam_footprint.resident - tam_footprint.used;
    return helpers.are_welcome && spare >= TAM_MIB ? TAM_SWEEP_STEP_PAGES : TAM_CHUNK_PAGES;
}

void tam_sweep_step(size_t pages)
{
    tam_assert_held(&tam_heap_lock);
    if (!tam_sweeping)
        return;
    while (pages && (sweep.page = tam_bitmap_find(TAM_BITMAP_UNSWEPT, true, sweep.page,
                                                  sweep.end)) < sweep.end) {
        size_t chunk = sweep.page / TAM_CHUNK_PAGES;
        pages = tam_saturating_sub(pages, cost_of(chunk));
        sweep_chunk(chunk);
        sweep.page = (chunk + 1) * TAM_CHUNK_PAGES;
    }
    if (sweep.page < sweep.end)
        return;
    tam_sweep_dismiss_helpers();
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
        if (tam_bitmap_test(TAM_BITMAP_RESTLESS, page)) {
            tam_restless_erase_marks(page);
            continue;
        }
        tam_bytes16 *states = (tam_bytes16 *)(tam_space.states + page * TAM_PAGE_GRANULES);
        for (size_t i = 0; i < TAM_PAGE_GRANULES / sizeof *states; i++)
            states[i] &= (tam_bytes16)(states[i] >= TAM_UNCOLLECTABLE) | TAM_SHAPE_MASK;
    }
}
