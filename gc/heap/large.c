#include "gc/heap/large.h"

#include "gc/heap/cards.h"
#include "gc/heap/density.h"
#include "gc/heap/tenancy.h"
#include "gc/os/delay.h"
#include "gc/os/memory.h"

#include <string.h>

struct tam_grant tam_large_claim(unsigned kind, size_t pages, size_t alignment)
{
    size_t slack = tam_saturating_sub(alignment, TAM_PAGE) / TAM_PAGE;
    struct tam_grant grant = tam_pages_take(pages + slack, pages + slack);
    if (!grant.page)
        return grant;
    grant.eager_pages = tam_min(tam_density_note(grant, tam_kinds[kind].cleared), pages);
    if (slack) {
        size_t aligned =
            tam_page_of((void *)tam_align_up((uintptr_t)tam_page_address(grant.page), alignment));
        size_t before = aligned - grant.page;
        tam_pages_give(grant.page, before);
        tam_pages_give(aligned + pages, slack - before);
        grant.page = aligned;
        grant.pages = pages;
        grant.stale_end = tam_min(grant.stale_end, aligned + pages);
    }
    tam_tenancy_open(grant.page, pages, kind, TAM_PAGE_LARGE_FIRST);
    tam_tenancy_own(grant.page, 1);
    return grant;
}

// Fresh pages are left untouched, so that they cost nothing until the program uses them.
static void clear_after(struct tam_grant grant, size_t skipped_bytes)
{
    size_t begin = tam_max(grant.stale_begin * TAM_PAGE, grant.page * TAM_PAGE + skipped_bytes);
    size_t end = grant.stale_end * TAM_PAGE;
    if (begin < end)
        memset(tam_page_address(0) + begin, 0, end - begin);
}

// In pieces, since no stop can interrupt the call, and no other thread can map memory during it.
static void populate(char *begin, size_t bytes)
{
    const size_t piece = 256 * TAM_KIB;
    size_t end = tam_align_down((uintptr_t)begin + bytes, tam_os_page_size());
    for (size_t at = tam_align_up((uintptr_t)begin, tam_os_page_size()); at < end; at += piece)
        tam_os_populate((void *)at, tam_min(piece, end - at));
}

// Tests before it writes, so that a table's untouched pages stay so.
static void forget_cells(const char *begin)
{
    if (*tam_class_at(tam_granule_of(begin)) != TAM_CLASS_LARGE)
        *tam_class_at(tam_granule_of(begin)) = TAM_CLASS_LARGE;
    if (*tam_large_unasked(begin))
        *tam_large_unasked(begin) = 0;
}

void *tam_large_publish(struct tam_grant grant, const void *prefix, size_t prefix_bytes)
{
    const struct tam_kind *kind = &tam_kinds[tam_space.pages[grant.page].kind];
    char *object = tam_page_address(grant.page);
    // From here on only this pointer keeps the object alive, so it must exist as such.
    __asm__ volatile("" : "+r"(object) : : "memory");
    if (!prefix_bytes)
        populate(object, grant.eager_pages * TAM_PAGE);
    if (kind->cleared)
        clear_after(grant, prefix_bytes);
    forget_cells(object);
    if (prefix_bytes)
        memcpy(object, prefix, prefix_bytes);
    tam_hand_over_point();
    tam_lock(&tam_heap_lock);
    tam_state_store(object, tam_kind_state(kind) | TAM_LENGTH_LONG);
    tam_tenancy_disown(grant.page, 1);
    // An uncollectable object is born marked, and its copied contents have not been scanned.
    if (kind->uncollectable && prefix_bytes)
        tam_cards_set(grant.page, grant.page + grant.pages);
    tam_unlock(&tam_heap_lock);
    // The original keeps its referents alive until the copy can.
    __asm__ volatile("" : : "r"(prefix) : "memory");
    return object;
}

bool tam_large_grow(struct tam_object object, size_t pages)
{
    size_t first = tam_page_of(object.begin);
    size_t added = pages - object.page->pages;
    struct tam_grant grant = tam_pages_take_at(first + object.page->pages, added);
    if (!grant.page)
        return false;
    tam_density_note(grant, false); // What grows is written from the front.
    if (tam_kinds[object.page->kind].cleared || object.page->notes & TAM_NOTE_ALTERED)
        clear_after(grant, 0);
    tam_tenancy_extend(first, added);
    forget_cells(object.begin);
    return true;
}

void tam_large_shrink(struct tam_object object, size_t pages)
{
    size_t removed = object.page->pages - pages;
    __atomic_store_n(&object.page->pages, (uint32_t)pages, __ATOMIC_RELAXED);
    forget_cells(object.begin);
    tam_tenancy_close(tam_page_of(object.begin) + pages, removed);
}

void tam_large_free(struct tam_object object)
{
    tam_state_store(object.begin, TAM_STATE_FREE);
    tam_tenancy_close(tam_page_of(object.begin), object.page->pages);
}
