// A search skips whole chunks, and whole groups of chunks, by an upper bound on the free runs that
// start in each. Giving pages raises a bound and a failed search lowers it.
#include "gc/heap/pages.h"

#include "gc/heap/bitmap.h"
#include "gc/heap/huge.h"
#include "gc/os/memory.h"
#include "gc/os/vector.h"

enum { WORD_PAGES = 64, GROUP_CHUNKS = 64, UNKNOWN = UINT32_MAX };

struct group {
    uint32_t bound;
    uint32_t chunk_bounds[GROUP_CHUNKS];
};

struct tam_footprint tam_footprint = {.limit = SIZE_MAX};

static TAM_VECTOR(struct group) groups;
static size_t lowest_free; // No page below it is free.
static size_t given_bytes; // Ever mapped for the heap.

static void forget_bound(size_t page)
{
    size_t chunk = page / TAM_CHUNK_PAGES;
    struct group *group = &groups.items[chunk / GROUP_CHUNKS];
    group->bound = group->chunk_bounds[chunk % GROUP_CHUNKS] = UNKNOWN;
}

static bool has_bound(size_t page)
{
    size_t chunk = page / TAM_CHUNK_PAGES;
    return groups.items[chunk / GROUP_CHUNKS].chunk_bounds[chunk % GROUP_CHUNKS] != UNKNOWN;
}

// Goes back to the start of the free run that reaches this page. A wholly free chunk has no bound
// only if that start has none, so a growing run is not walked again for each piece.
static void forget_bounds_before(size_t page)
{
    for (;;) {
        size_t floor = tam_align_down(page - 1, TAM_CHUNK_PAGES);
        size_t start = tam_bitmap_rewind(TAM_BITMAP_FREE, true, floor, page);
        bool done = start > floor || (page - floor == TAM_CHUNK_PAGES && !has_bound(floor));
        forget_bound(start);
        if (done)
            return;
        page = floor;
    }
}

static void add_free_run(size_t page, size_t end)
{
    tam_bitmap_fill(TAM_BITMAP_FREE, true, page, end);
    forget_bounds_before(page);
    lowest_free = tam_min(lowest_free, page);
}

static bool grow_by(size_t chunks)
{
    size_t most_groups = tam_max(tam_space.capacity, TAM_GIB << 10) /
                         ((size_t)GROUP_CHUNKS * TAM_CHUNK_PAGES * TAM_PAGE);
    if (!tam_vector_reserve(&groups, most_groups))
        return false;
    size_t page = tam_space_grow(chunks);
    if (!page)
        return false;
    add_free_run(page, tam_space_pages());
    given_bytes += (tam_space_pages() - page) * TAM_PAGE;
    return true;
}

// Mapping ahead costs no memory and saves system calls, but a tight address limit may forbid it.
static bool grow_for(size_t count)
{
    size_t end = tam_space_pages();
    size_t missing =
        tam_saturating_sub(count, end - tam_bitmap_rewind(TAM_BITMAP_FREE, true, 0, end));
    size_t needed = tam_max(tam_align_up(missing, TAM_CHUNK_PAGES) / TAM_CHUNK_PAGES, 1);
    size_t ahead = tam_min(4 + end / TAM_CHUNK_PAGES / 8, 16);
    return (ahead > needed && grow_by(ahead)) || grow_by(needed);
}

// *reached is the end of the last run that was too short, which may go on for many chunks.
static size_t search_chunk(size_t chunk, size_t count, uint32_t *bound, size_t *reached)
{
    size_t chunk_end = tam_min((chunk + 1) * TAM_CHUNK_PAGES, tam_space_pages());
    size_t least = tam_min(count, WORD_PAGES);
    size_t longest = least - 1;
    size_t page = tam_max(chunk * TAM_CHUNK_PAGES, lowest_free);
    while ((page = tam_bitmap_find_several(TAM_BITMAP_FREE, least, page, chunk_end)) < chunk_end) {
        size_t end = tam_min(page + count, tam_space_pages());
        end = tam_bitmap_find(TAM_BITMAP_FREE, false, tam_max(page + least, *reached), end);
        if (end - page == count)
            return page;
        longest = tam_max(longest, end - page);
        page = *reached = end;
    }
    *bound = (uint32_t)longest;
    return 0;
}

static size_t search(size_t count)
{
    size_t chunks = tam_space_pages() / TAM_CHUNK_PAGES;
    size_t reached = 0;
    for (size_t first = 0; first < chunks; first += GROUP_CHUNKS) {
        struct group *group = &groups.items[first / GROUP_CHUNKS];
        if (group->bound < count)
            continue;
        size_t longest = 0;
        for (size_t i = 0; i < tam_min(GROUP_CHUNKS, chunks - first); i++) {
            uint32_t *bound = &group->chunk_bounds[i];
            size_t page = *bound >= count ? search_chunk(first + i, count, bound, &reached) : 0;
            if (page)
                return page;
            longest = tam_max(longest, *bound);
        }
        group->bound = (uint32_t)longest;
    }
    return 0;
}

static size_t pages_within_limit(void)
{
    tam_assert_held(&tam_heap_lock);
    return tam_saturating_sub(tam_footprint.limit, tam_footprint.used) / TAM_PAGE;
}

TAM_INLINE void occupy(size_t page, size_t end)
{
    tam_bitmap_fill(TAM_BITMAP_FREE, false, page, end);
    if (end < tam_space_pages())
        forget_bound(end);
    tam_footprint.used += (end - page) * TAM_PAGE;
    tam_footprint.reach = tam_max(tam_footprint.reach, end);
    size_t fresh = tam_bitmap_fill(TAM_BITMAP_RESIDENT, true, page, end);
    if (!fresh)
        return;
    tam_footprint.resident += fresh * TAM_PAGE;
    if (tam_unlikely(tam_footprint.resident > tam_footprint.limit))
        tam_pages_release_above(0, tam_footprint.limit);
    tam_footprint.extent = tam_max(tam_footprint.extent, tam_footprint.resident);
}

static struct tam_grant grant(size_t page, size_t count)
{
    size_t end = page + count;
    size_t stale_begin = tam_bitmap_find(TAM_BITMAP_RESIDENT, true, page, end);
    size_t stale_end = tam_bitmap_rewind(TAM_BITMAP_RESIDENT, false, stale_begin, end);
    occupy(page, end);
    return (struct tam_grant){
        .page = page, .pages = count, .stale_begin = stale_begin, .stale_end = stale_end};
}

static size_t search_or_grow(size_t count)
{
    size_t page;
    while (!(page = search(count)))
        if (!grow_for(count))
            return 0;
    return page;
}

struct tam_grant tam_pages_take(size_t least, size_t most)
{
    most = tam_min(most, pages_within_limit());
    if (least > most)
        return (struct tam_grant){0};
    // The next free page may be far off, and only a search can skip the chunks between.
    size_t near = tam_min(tam_align_up(lowest_free + 1, TAM_CHUNK_PAGES), tam_space_pages());
    size_t page = lowest_free = tam_bitmap_find(TAM_BITMAP_FREE, true, lowest_free, near);
    if ((page == near || least > 1) && !(page = search_or_grow(least)))
        return (struct tam_grant){0};
    size_t end = tam_min(page + most, tam_space_pages());
    end = tam_bitmap_find(TAM_BITMAP_FREE, false, page + least, end);
    if (least == 1)
        lowest_free = end;
    return grant(page, end - page);
}

struct tam_grant tam_pages_take_at(size_t page, size_t count)
{
    if (count > pages_within_limit())
        return (struct tam_grant){0};
    size_t end = page + count;
    if (end > tam_space_pages() &&
        tam_bitmap_find(TAM_BITMAP_FREE, false, page, tam_space_pages()) == tam_space_pages())
        grow_for(count);
    if (end > tam_space_pages() || tam_bitmap_find(TAM_BITMAP_FREE, false, page, end) < end)
        return (struct tam_grant){0};
    return grant(page, count);
}

void tam_pages_give(size_t page, size_t count)
{
    tam_assert_held(&tam_heap_lock);
    if (count)
        add_free_run(page, page + count);
    tam_footprint.used -= count * TAM_PAGE;
}

bool tam_pages_are_untouched(size_t chunk)
{
    tam_assert_held(&tam_heap_lock);
    size_t page = chunk * TAM_CHUNK_PAGES;
    size_t end = page + TAM_CHUNK_PAGES;
    return tam_bitmap_find(TAM_BITMAP_FREE, false, page, end) == end &&
           tam_bitmap_find(TAM_BITMAP_RESIDENT, true, page, end) == end;
}

void tam_pages_withhold(size_t chunk)
{
    tam_assert(tam_pages_are_untouched(chunk));
    size_t page = chunk * TAM_CHUNK_PAGES;
    size_t end = page + TAM_CHUNK_PAGES;
    tam_bitmap_fill(TAM_BITMAP_FREE, false, page, end);
    if (end < tam_space_pages())
        forget_bound(end);
}

void tam_pages_restore(size_t chunk)
{
    tam_assert_held(&tam_heap_lock);
    size_t page = chunk * TAM_CHUNK_PAGES;
    tam_bitmap_fill(TAM_BITMAP_UNSWEPT, false, page, page + TAM_CHUNK_PAGES);
    tam_bitmap_fill(TAM_BITMAP_RESIDENT, true, page, page + TAM_CHUNK_PAGES);
    tam_footprint.resident += TAM_CHUNK_BYTES;
    tam_footprint.extent = tam_max(tam_footprint.extent, tam_footprint.resident);
    tam_compiler_barrier(); // The pages become free last, in case the lock is seized.
    add_free_run(page, page + TAM_CHUNK_PAGES);
}

bool tam_pages_reserve(size_t bytes)
{
    while (given_bytes - tam_footprint.used < bytes)
        if (!grow_by((bytes - (given_bytes - tam_footprint.used) - 1) / TAM_CHUNK_BYTES + 1))
            return false;
    return true;
}

static void release_run(size_t page, size_t end)
{
    size_t system_pages = tam_max(tam_os_page_size() / TAM_PAGE, 1);
    page = tam_align_up(page, system_pages);
    // Rounding up is safe as far as the pages are free.
    end = tam_align_down(
        tam_bitmap_find(TAM_BITMAP_FREE, false, end, tam_align_up(end, system_pages)),
        system_pages);
    if (page >= end || tam_bitmap_find(TAM_BITMAP_RESIDENT, true, page, end) == end ||
        !tam_os_release(tam_page_address(page), (end - page) * TAM_PAGE))
        return;
    tam_footprint.resident -= tam_bitmap_fill(TAM_BITMAP_RESIDENT, false, page, end) * TAM_PAGE;
    // The tables' pages each describe many of the heap's, so the free neighbours count too.
    size_t floor = tam_saturating_sub(page, TAM_CHUNK_PAGES);
    size_t ceiling = tam_min(end + TAM_CHUNK_PAGES, tam_space_pages());
    tam_space_release_tables(tam_bitmap_rewind(TAM_BITMAP_FREE, true, floor, page),
                             tam_bitmap_find(TAM_BITMAP_FREE, false, end, ceiling));
    tam_huge_note_released(page, end);
}

void tam_pages_release_above(size_t floor, size_t bytes)
{
    tam_assert_held(&tam_heap_lock);
    size_t page = tam_space_pages();
    while (tam_footprint.resident > tam_max(bytes, tam_footprint.used) &&
           page > tam_max(floor, lowest_free)) {
        size_t end = tam_bitmap_rewind(TAM_BITMAP_FREE, false, floor, page);
        size_t excess = (tam_footprint.resident - bytes - 1) / TAM_PAGE + 1;
        size_t top = tam_bitmap_rewind(TAM_BITMAP_RESIDENT, false, floor, end);
        page = tam_bitmap_rewind(TAM_BITMAP_FREE, true,
                                 tam_max(tam_saturating_sub(top, excess), floor), end);
        release_run(page, top);
    }
}
