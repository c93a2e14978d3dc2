#include "gc/mark/dirty.h"

#include "gc/heap/cards.h"
#include "gc/mark/old_runs.h"
#include "gc/os/memory.h"
#include "gc/os/pinned.h"
#include "gc/os/system.h"
#include "gc/os/write_tracking.h"

enum {
    PIECE_PAGES = 2048, // The kernel takes up to a few tenths of a millisecond over this many.
    // Protecting pages that need none is cheaper than a second call, up to this many.
    MOST_BRIDGED_PAGES = 128,
    // Lifting protection is slower than setting it, but cheap if no other thread is running.
    LEAST_LIFTED_PAGES = 40,
    LEAST_LIFTED_PAGES_ALONE = 4,
    MOST_LIFTED_AHEAD = 256,
};

enum tam_tracking tam_tracking;
enum tam_barrier tam_barrier;
uint64_t tam_dirty_check_ns;
void (*tam_on_pass_over)(size_t page);

// All atomic.
static size_t registered_pages;
static size_t faults;
static bool failed;
static bool is_generous;
static bool is_alone;
static bool unchecked; // Pages have been protected since the last look for pinned ones.

static const char *obstacle;

// Protection is by whole system pages.
static size_t system_page_pages(void)
{
    return tam_max(tam_os_page_size() / TAM_PAGE, 1);
}

static void stop_kernel_tracking(void)
{
    tam_bitmap_fill(TAM_BITMAP_PROTECTED, false, 0, registered_pages);
    tam_store_relaxed(registered_pages, 0);
    failed = unchecked = false;
    tam_tracking_close();
    if (tam_tracking == TAM_TRACKING_KERNEL)
        tam_tracking = TAM_TRACKING_NONE;
}

bool tam_dirty_available(void)
{
    tam_assert_held(&tam_collector_lock);
    if (tam_tracking != TAM_TRACKING_NONE)
        return true;
    const char *refusal = tam_barrier == TAM_BARRIER_PREFERRED ? "" : tam_tracking_open();
    if (!refusal) {
        tam_tracking = TAM_TRACKING_KERNEL;
    } else if (tam_barrier != TAM_BARRIER_ABSENT) {
        // What was stored before now may have gone unreported.
        tam_cards_set_within(TAM_BITMAP_SCANNABLE, 0, tam_space_pages());
        tam_tracking = TAM_TRACKING_BARRIER;
    } else {
        obstacle = refusal;
    }
    return tam_tracking != TAM_TRACKING_NONE;
}

void tam_dirty_prefer_barrier(void)
{
    tam_barrier = TAM_BARRIER_PREFERRED;
    if (tam_tracking == TAM_TRACKING_KERNEL) {
        TAM_HEAP_LOCK_SCOPE();
        stop_kernel_tracking();
    }
    tam_dirty_available();
}

const char *tam_dirty_obstacle(void)
{
    return obstacle;
}

// Whatever is marked from now on is scanned after this, so it needs no card.
static bool has_marks(size_t page)
{
    struct tam_page entry = tam_page_entry(page);
    if (entry.use != TAM_PAGE_CELLS || tam_kinds[entry.kind].keeps_referents)
        return true;
    size_t first = page * TAM_PAGE_GRANULES;
    const tam_bytes16 *states = (const tam_bytes16 *)(tam_space.states + first);
    tam_bytes16 any = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < TAM_PAGE_GRANULES / sizeof any; i++)
        any |= states[i];
    return tam_bytes16_nonzero(any & (uint8_t)tam_space.colour) ||
           tam_space.states[tam_cell_around(first)] & tam_space.colour;
}

static void set_cards(size_t page, size_t end)
{
    TAM_FOR_EACH_RUN (TAM_BITMAP_SCANNABLE, run, run_end, page, end)
        for (size_t each = run; each < run_end; each++)
            if (has_marks(each))
                tam_cards_set(each, each + 1);
            else if (tam_unlikely(tam_on_pass_over))
                tam_on_pass_over(each);
}

static void note_written(const char *begin, const char *end, void *unused)
{
    (void)unused;
    size_t page = tam_page_of(begin);
    size_t written = tam_bitmap_fill(TAM_BITMAP_PROTECTED, false, page, tam_page_of(end));
    __atomic_fetch_add(&faults, written, __ATOMIC_RELAXED);
    set_cards(page, tam_page_of(end));
}

// The range is within the registered pages.
static void collect_written(size_t page, size_t end, bool protects)
{
    page = tam_align_down(page, system_page_pages());
    end = tam_align_up(end, system_page_pages());
    if (protects)
        tam_store_relaxed(unchecked, true);
    if (!tam_tracking_visit_written(tam_page_address(page), tam_page_address(end), protects,
                                    note_written, NULL)) {
        tam_store_relaxed(failed, true);
        tam_cards_set_within(TAM_BITMAP_SCANNABLE, page, end);
    } else if (protects) {
        tam_bitmap_fill(TAM_BITMAP_PROTECTED, true, page, end);
    }
}

static bool unprotect(size_t page, size_t end)
{
    page = tam_align_down(page, system_page_pages());
    end = tam_align_up(end, system_page_pages());
    tam_bitmap_fill(TAM_BITMAP_PROTECTED, false, page, end);
    return tam_tracking_unprotect(tam_page_address(page), (end - page) * TAM_PAGE);
}

static void unprotect_if_worthwhile(size_t page, size_t end)
{
    page = tam_bitmap_find(TAM_BITMAP_PROTECTED, true, page, end);
    end = tam_bitmap_rewind(TAM_BITMAP_PROTECTED, false, page, end);
    if (end >= page + (tam_load_relaxed(is_alone) ? LEAST_LIFTED_PAGES_ALONE : LEAST_LIFTED_PAGES))
        unprotect(page, end);
}

void tam_dirty_expect_writes(size_t page, size_t end)
{
    size_t last = tam_load_relaxed(registered_pages);
    end = tam_min(end, last);
    if (tam_bitmap_find(TAM_BITMAP_PROTECTED, true, page, end) >= end)
        return;
    if (tam_load_relaxed(is_generous))
        end = tam_min(tam_align_up(end, TAM_CHUNK_PAGES), last);
    else if (!tam_load_relaxed(
                 is_alone)) // Allocation goes on in address order, up to the next full page.
        end = tam_bitmap_find(TAM_BITMAP_FULL, true, end, tam_min(end + MOST_LIFTED_AHEAD, last));
    unprotect_if_worthwhile(page, end);
}

void tam_dirty_set_manner(bool generous, bool alone)
{
    tam_store_relaxed(is_generous, generous);
    tam_store_relaxed(is_alone, alone);
}

static void register_growth(void)
{
    tam_assert_held(&tam_heap_lock);
    size_t end = tam_space_pages();
    if (registered_pages == end)
        return;
    if (tam_tracking_intact() && tam_tracking_register(tam_page_address(registered_pages),
                                                       (end - registered_pages) * TAM_PAGE))
        tam_store_relaxed(registered_pages, end);
    else
        tam_store_relaxed(failed, true);
}

void tam_dirty_follow_growth(void)
{
    if (tam_load_relaxed(registered_pages))
        register_growth();
}

size_t tam_dirty_prepare_protection(void)
{
    tam_assert_held(&tam_collector_lock);
    if (tam_tracking != TAM_TRACKING_KERNEL)
        return 0;
    if (!tam_tracking_intact())
        tam_store_relaxed(failed, true);
    TAM_HEAP_LOCK_SCOPE();
    register_growth();
    return tam_load_relaxed(failed) ? 0 : (registered_pages + PIECE_PAGES - 1) / PIECE_PAGES;
}

static size_t piece_end(size_t piece)
{
    return tam_min((piece + 1) * PIECE_PAGES, tam_load_relaxed(registered_pages));
}

void tam_dirty_protect_piece(size_t piece)
{
    tam_space_let_growth_pass();
    size_t last = piece_end(piece);
    size_t page = piece * PIECE_PAGES;
    while ((page = tam_bitmap_find(TAM_BITMAP_SCANNABLE, true, page, last)) < last) {
        size_t end = page + 1;
        for (size_t further = end; further; end = further ? further : end) {
            size_t reach = tam_min(end + MOST_BRIDGED_PAGES, last);
            further = tam_bitmap_rewind(TAM_BITMAP_SCANNABLE, false, end, reach);
            further = further > end ? further : 0;
        }
        collect_written(page, end, true);
        page = end;
    }
}

void tam_dirty_protect_old(size_t piece, bool trusts_hint)
{
    size_t last = piece_end(piece);
    for (size_t page = piece * PIECE_PAGES, end; (end = tam_next_old_run(&page, last)) > page;
         page = end)
        if (!trusts_hint || tam_bitmap_find(TAM_BITMAP_PROTECTED, false, page, end) < end)
            collect_written(page, end, true);
}

bool tam_dirty_has_protection_from(size_t piece)
{
    size_t page = piece * PIECE_PAGES;
    size_t end = tam_load_relaxed(registered_pages);
    return page < end && tam_bitmap_find(TAM_BITMAP_PROTECTED, true, page, end) < end;
}

bool tam_dirty_unprotect(size_t piece, bool spares_old)
{
    if (!tam_dirty_has_protection_from(piece) || !tam_tracking_intact())
        return false;
    tam_space_let_growth_pass();
    for (size_t page = piece * PIECE_PAGES, last = piece_end(piece); page < last;) {
        size_t old = spares_old ? page : last;
        size_t old_end = tam_next_old_run(&old, last);
        unprotect_if_worthwhile(page, old);
        page = old_end;
    }
    return true;
}

// The kernel writes these without a fault, so their protection means nothing.
static void unprotect_pinned(const char *begin, const char *end, void *unused)
{
    (void)unused;
    uintptr_t low = tam_max((uintptr_t)begin, tam_space.base);
    uintptr_t high = tam_min((uintptr_t)end, (uintptr_t)tam_page_address(registered_pages));
    if (low < high && !unprotect(tam_page_of((char *)low), tam_page_of((char *)high - 1) + 1))
        tam_store_relaxed(failed, true);
}

// One slow look may be the system's doing, so it takes two.
static bool unprotect_all_pinned(void)
{
    static uint64_t last_ns;
    uint64_t began_ns = tam_now_ns();
    bool has_found_all = tam_os_visit_pinned(unprotect_pinned, NULL);
    uint64_t ns = tam_now_ns() - began_ns;
    tam_dirty_check_ns = tam_min(ns, last_ns);
    last_ns = ns;
    return has_found_all && !failed;
}

bool tam_dirty_check(void)
{
    tam_assert_held(&tam_collector_lock);
    if (tam_tracking != TAM_TRACKING_KERNEL)
        return true;
    if (failed || !tam_tracking_intact()) {
        obstacle = "the kernel refused a request, or the program closed the descriptors";
    } else if (unchecked && !unprotect_all_pinned()) {
        obstacle = "the kernel or a device may write to pinned pages that cannot be listed";
    } else {
        unchecked = false;
        return true;
    }
    stop_kernel_tracking();
    return false;
}

void tam_dirty_read(void)
{
    tam_assert_held(&tam_heap_lock);
    size_t pages = tam_space_pages();
    if (tam_tracking == TAM_TRACKING_BARRIER) {
        tam_cards_set_within(TAM_BITMAP_OWNED, 0, pages);
        return;
    }
    size_t end = tam_bitmap_rewind(TAM_BITMAP_PROTECTED, false, 0, registered_pages);
    size_t begin = tam_bitmap_find(TAM_BITMAP_PROTECTED, true, 0, end);
    set_cards(0, begin);
    set_cards(end, pages);
    if (begin < end)
        collect_written(begin, end, false);
}

size_t tam_dirty_faults(void)
{
    return tam_load_relaxed(faults);
}

void tam_dirty_forget_in_child(void)
{
    stop_kernel_tracking();
}
