#include "gc/heap/run.h"

#include "gc/heap/pages.h"
#include "gc/heap/remnants.h"
#include "gc/heap/tenancy.h"

// A hole of up to this size is passed over for nothing.
enum { SMALL_HOLE = 3 * TAM_GRANULE };

// Holes become scraps where they have fewer granules than this on average.
enum { SCRAP_GRANULES = 16 };
// With this many granules of scraps or remnants in hand, a request that fits none goes to the next
// tier.
enum { ENOUGH_SCRAPS = 256 };

struct tam_runs tam_runs;

void tam_run_init(struct tam_run *run, unsigned kind, enum tam_tier tier, struct tamis_hole *hole)
{
    run->hole = hole ? hole : &run->own_hole;
    run->state = (uint8_t)tam_kind_state(&tam_kinds[kind]);
    run->cleared = tam_kinds[kind].cleared;
    run->kind = (uint8_t)kind;
    run->tier = (uint8_t)tier;
    run->claim_pages = 1;
}

static void look_ahead(struct tam_run *run)
{
    const char *begin = run->base + run->search.listed * TAM_GRANULE;
    size_t bytes = (size_t)(run->search.granules - run->search.listed) * TAM_GRANULE;
    if (!bytes && run->next_stretch < run->stretch_count) {
        begin = tam_page_address(run->stretches[run->next_stretch].page);
        bytes = (size_t)run->stretches[run->next_stretch].pages * TAM_PAGE;
    }
    run->ahead = (uintptr_t)begin;
    run->ahead_end = run->ahead + bytes;
}

static void scrap_holes(struct tam_run *run)
{
    look_ahead(run);
    // The last first, so that those of one size are used in address order.
    while (run->hole_count > 0) {
        struct tam_hole hole = run->holes[--run->hole_count];
        char *begin = run->base + hole.begin * TAM_GRANULE;
        size_t granules = hole.end - hole.begin;
        if (run->cleared)
            tam_clear(begin, granules * TAM_GRANULE);
        tam_scraps_add(&run->scraps, begin, granules);
    }
}

static void list_holes(struct tam_run *run)
{
    size_t count = tam_holes_list(run->holes, &run->search, tam_granule_of(run->base));
    // Pairs with tam_state_store, where another thread let go of a cell in one of these holes.
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    size_t granules = 0;
    for (size_t i = 0; i < count; i++) {
        granules += run->holes[i].end - run->holes[i].begin;
        __builtin_prefetch(run->base + run->holes[i].begin * TAM_GRANULE);
    }
    run->next_hole = 0;
    run->hole_count = (uint8_t)count;
    if (run->tier <= TAM_TIER_SHORT && granules < count * SCRAP_GRANULES)
        scrap_holes(run);
}

// What the search for its holes reads first.
TAM_INLINE void fetch_tables(struct tam_stretch stretch)
{
    enum { LINES = 2 * TAM_PAGE_GRANULES / TAM_CACHE_LINE };
    size_t first = (size_t)stretch.page * TAM_PAGE_GRANULES;
#pragma GCC unroll 9
    for (size_t line = 0; line <= LINES; line++)
        __builtin_prefetch(tam_space.states + first - 1 + line * TAM_CACHE_LINE);
    __builtin_prefetch(tam_class_at(first));
    __builtin_prefetch(&tam_space.pages[stretch.page - 1]);
}

static void enter_stretch(struct tam_run *run, struct tam_stretch stretch)
{
    if (run->next_stretch < run->stretch_count)
        fetch_tables(run->stretches[run->next_stretch]);
    run->base = tam_page_address(stretch.page);
    uint16_t granules = (uint16_t)(stretch.pages * TAM_PAGE_GRANULES);
    if (stretch.free_granules < granules) {
        run->search = (struct tam_hole_search){
            .free_from = (uint16_t)tam_overhang_into(stretch.page), .granules = granules};
        return;
    }
    run->search = (struct tam_hole_search){0};
    run->holes[0] = (struct tam_hole){0, granules};
    run->next_hole = 0;
    run->hole_count = 1;
}

// Lists more holes or scraps, or returns false if the run's pages have no more.
static bool list_more(struct tam_run *run)
{
    if (run->search.listed < run->search.granules)
        list_holes(run);
    else if (run->next_stretch < run->stretch_count)
        enter_stretch(run, run->stretches[run->next_stretch++]);
    else
        return false;
    return true;
}

// Leaves the current hole, and keeps what is left of it if a long cell could use that.
static void keep_remnant(struct tam_run *run)
{
    size_t granules = (size_t)(run->end - run->hole->cursor) / TAM_GRANULE;
    if (granules < TAM_LENGTH_LONG)
        return;
    run->hole->cursor = run->hole->limit = run->ready = run->end;
    tam_remnants_add(&run->scraps, run->end, granules);
}

static bool enter_remnant(struct tam_run *run, size_t bytes)
{
    keep_remnant(run);
    struct tam_remnant *remnant = tam_remnants_take(&run->scraps, bytes / TAM_GRANULE);
    if (!remnant)
        return false;
    run->wasted += (size_t)(run->end - run->hole->cursor);
    run->end = (char *)(remnant + 1);
    run->hole->cursor = run->hole->limit = run->ready = run->end - remnant->granules * TAM_GRANULE;
    return true;
}

// Makes a scrap of just this size the current hole.
static bool enter_scrap(struct tam_run *run, size_t bytes)
{
    size_t granules = bytes / TAM_GRANULE;
    if (granules >= TAM_LENGTH_LONG || !tam_scraps_fit(&run->scraps, granules))
        return false;
    char *cell = tam_run_take_scrap(run, granules);
    run->wasted += (size_t)(run->end - run->hole->cursor);
    run->hole->cursor = cell;
    run->ready = run->end = cell + bytes;
    return true;
}

// Each request that does not fit earns the right to pass over as much as its own size. So a run is
// never stuck at a hole that nobody wants, and wastes no more than it has been asked for.
enum tam_finding tam_run_find(struct tam_run *run, size_t bytes, bool insists)
{
    insists |= run->tier == TAM_TIER_FRESH;
    run->credit += bytes;
    while ((size_t)(run->end - run->hole->cursor) < bytes &&
           !(run->tier < TAM_TIER_LONG ? enter_scrap(run, bytes) : enter_remnant(run, bytes))) {
        size_t room = (size_t)(run->end - run->hole->cursor);
        size_t scraps = tam_saturating_sub(run->scraps.granules, ENOUGH_SCRAPS) * TAM_GRANULE;
        if (!insists && (room > run->credit + SMALL_HOLE || scraps > run->credit))
            return TAM_TOO_FINE;
        if (run->next_hole < run->hole_count) {
            run->credit = tam_saturating_sub(run->credit, room);
            tam_run_enter_next_hole(run);
        } else if (!list_more(run)) {
            return TAM_USED_UP;
        }
    }
    run->credit = run->scraps.granules > ENOUGH_SCRAPS ? run->credit : 0;
    tam_run_make_ready(run, bytes);
    return TAM_FOUND;
}

static struct tam_stretch take_finest(const struct tam_run *run, unsigned grain, size_t most_pages)
{
    struct tam_stretch stretch = {0};
    for (; grain < TAM_GRAINS && !stretch.page; grain++)
        stretch = tam_vacancies_take(run->kind, grain, most_pages);
    return stretch;
}

static struct tam_stretch take_coarsest(const struct tam_run *run, unsigned least_grain,
                                        size_t most_pages)
{
    struct tam_stretch stretch = {0};
    for (unsigned grain = TAM_GRAINS; grain-- > least_grain && !stretch.page;)
        stretch = tam_vacancies_take(run->kind, grain, most_pages);
    return stretch;
}

// Survivors should fill the finest holes first. But holes that are still there when the room runs
// out have made the heap grow, so the runs that prefer empty pages take what the others will leave.
static struct tam_stretch take_vacancy(const struct tam_run *run, size_t bytes, size_t most_pages,
                                       size_t room)
{
    if (run->tier == TAM_TIER_SHORT || run->tier == TAM_TIER_LONG)
        return take_finest(run, run->tier == TAM_TIER_LONG, most_pages);
    if (run->tier == TAM_TIER_BRIEF && tam_vacant_bytes >= room / 2)
        return take_coarsest(run, 0, most_pages);
    if (run->tier == TAM_TIER_FRESH && tam_vacant_bytes >= room)
        return take_coarsest(run, tam_max(tam_grain_for(bytes / TAM_GRANULE, 1), 1), most_pages);
    return (struct tam_stretch){0};
}

static struct tam_stretch claim_stretch(const struct tam_run *run, size_t bytes, size_t most_pages,
                                        size_t room)
{
    struct tam_stretch stretch = take_vacancy(run, bytes, most_pages, room);
    if (stretch.page)
        return stretch;
    size_t least = (bytes + TAM_PAGE - 1) / TAM_PAGE;
    struct tam_grant grant = tam_pages_take(least, tam_max(least, most_pages));
    if (!grant.page)
        return take_finest(run, 0, most_pages);
    tam_tenancy_open(grant.page, grant.pages, run->kind, TAM_PAGE_CELLS);
    return (struct tam_stretch){(uint32_t)grant.page, (uint16_t)grant.pages,
                                (uint16_t)(grant.pages * TAM_PAGE_GRANULES)};
}

size_t tam_run_claim(struct tam_run *run, size_t bytes, size_t most_pages, size_t room)
{
    tam_assert(run->stretch_count == 0 && most_pages > 0);
    if (bytes > TAM_PAGE)
        tam_vacancies_note_wide_claim(run->kind);
    // Pieces of holes that are too short for the request would be claimed one by one, in vain.
    size_t wanted =
        tam_max(tam_min(run->claim_pages, most_pages), (2 * bytes + TAM_PAGE - 1) / TAM_PAGE);
    size_t granules = 0;
    for (size_t pages = 0; pages < wanted && run->stretch_count < TAM_RUN_STRETCHES;) {
        struct tam_stretch stretch =
            claim_stretch(run, bytes, tam_min(wanted - pages, TAM_MAX_STRETCH_PAGES), room);
        if (!stretch.page)
            break;
        tam_tenancy_own(stretch.page, stretch.pages);
        run->stretches[run->stretch_count++] = stretch;
        pages += stretch.pages;
        tam_runs.pages += stretch.pages;
        granules += stretch.free_granules;
    }
    tam_runs.owners += run->stretch_count > 0;
    run->claim_pages = (uint16_t)tam_min(2 * wanted, TAM_RUN_MOST_PAGES);
    return granules * TAM_GRANULE;
}

void tam_run_abandon(struct tam_run *run)
{
    tam_runs.owners -= run->stretch_count > 0;
    // In a forked child the owner may have been stopped anywhere, so this trusts no pointer.
    size_t left = tam_min((size_t)(run->end - run->hole->cursor), TAM_RUN_MOST_PAGES * TAM_PAGE);
    for (size_t i = 0; i < run->stretch_count; i++) {
        tam_tenancy_disown(run->stretches[i].page, run->stretches[i].pages);
        tam_runs.pages -= run->stretches[i].pages;
        left += i >= run->next_stretch ? (size_t)run->stretches[i].free_granules * TAM_GRANULE : 0;
    }
    run->wasted +=
        left + tam_min(run->scraps.granules, TAM_RUN_MOST_PAGES * TAM_PAGE_GRANULES) * TAM_GRANULE;
    run->scraps = (struct tam_scraps){0};
    run->credit = 0;
    *run->hole = (struct tamis_hole){0};
    run->ready = run->end = run->sample_point = run->sampled_up_to = NULL;
    run->next_hole = run->hole_count = run->next_stretch = run->stretch_count = 0;
    run->search = (struct tam_hole_search){0};
}
