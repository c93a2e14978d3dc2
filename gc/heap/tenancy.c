#include "gc/heap/tenancy.h"

#include "gc/heap/pages.h"
#include "gc/heap/restless.h"

#include <string.h>

static void enter(size_t page, struct tam_page entry)
{
    __atomic_store(&tam_space.pages[page], &entry, __ATOMIC_RELAXED);
}

static void enter_rest(size_t first, size_t from, size_t to)
{
    struct tam_page entry = {.use = TAM_PAGE_LARGE_REST, .kind = tam_space.pages[first].kind};
    for (entry.distance = (uint32_t)from; entry.distance < to; entry.distance++)
        enter(first + entry.distance, entry);
}

void tam_tenancy_open(size_t page, size_t pages, unsigned kind, enum tam_page_use use)
{
    tam_assert_held(&tam_heap_lock);
    struct tam_page entry = {.use = (uint8_t)use, .kind = (uint8_t)kind, .touched = true};
    if (use == TAM_PAGE_CELLS) {
        for (size_t i = 0; i < pages; i++)
            enter(page + i, entry);
    } else {
        entry.pages = (uint32_t)pages;
        enter(page, entry);
        enter_rest(page, 1, pages);
    }
    if (!tam_kind_is_leaf(&tam_kinds[kind]))
        tam_bitmap_fill(TAM_BITMAP_SCANNABLE, true, page, page + pages);
    if (tam_kinds[kind].uncollectable || tam_kinds[kind].disclaim)
        tam_bitmap_fill(TAM_BITMAP_ROOTED, true, page, page + pages);
}

void tam_tenancy_extend(size_t first, size_t pages)
{
    tam_assert_held(&tam_heap_lock);
    size_t old = tam_space.pages[first].pages;
    enter_rest(first, old, old + pages);
    for (enum tam_bitmap bitmap = TAM_BITMAP_SCANNABLE; bitmap <= TAM_BITMAP_ROOTED; bitmap++)
        tam_bitmap_fill(bitmap, tam_bitmap_test(bitmap, first), first + old, first + old + pages);
    __atomic_store_n(&tam_space.pages[first].pages, (uint32_t)(old + pages), __ATOMIC_RELAXED);
}

void tam_tenancy_close(size_t page, size_t pages)
{
    for (size_t i = 0; i < pages; i++)
        enter(page + i, (struct tam_page){0});
    for (enum tam_bitmap bitmap = TAM_BITMAP_SCANNABLE; bitmap <= TAM_BITMAP_FULL; bitmap++)
        tam_bitmap_fill(bitmap, false, page, page + pages);
    tam_pages_give(page, pages);
}

void tam_tenancy_own(size_t page, size_t pages)
{
    tam_assert_held(&tam_heap_lock);
    tam_assert(tam_bitmap_find(TAM_BITMAP_UNSWEPT, true, page, page + pages) == page + pages);
    tam_assert(tam_bitmap_find(TAM_BITMAP_OWNED, true, page, page + pages) == page + pages);
    tam_bitmap_fill(TAM_BITMAP_OWNED, true, page, page + pages);
}

void tam_tenancy_disown(size_t page, size_t pages)
{
    tam_assert_held(&tam_heap_lock);
    tam_bitmap_fill(TAM_BITMAP_OWNED, false, page, page + pages);
    tam_restless_remove(page, pages);
}
