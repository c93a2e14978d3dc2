#include "gc/heap/large.h"

#include <string.h>

struct tam_grant tam_large_claim(unsigned kind, size_t pages, size_t alignment)
{
    size_t slack = tam_saturating_sub(alignment, TAM_PAGE) / TAM_PAGE;
    struct tam_grant grant = tam_pages_take(pages + slack);
    if (!grant.page)
        return grant;
    if (slack) {
        size_t aligned =
            tam_page_of((void *)tam_align_up((uintptr_t)tam_page_address(grant.page), alignment));
        size_t before = aligned - grant.page;
        tam_pages_give(grant.page, before);
        tam_pages_give(aligned + pages, slack - before);
        grant.page = aligned;
        grant.stale_end = tam_min(grant.stale_end, aligned + pages);
    }
    tam_block_open(grant.page, pages, kind, TAM_CLASS_LARGE);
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

void *tam_large_publish(struct tam_grant grant, const void *prefix, size_t prefix_bytes)
{
    struct tam_page *block = &tam_space.pages[grant.page];
    const struct tam_kind *kind = &tam_kinds[block->kind];
    char *object = tam_page_address(grant.page);
    // From here on only this pointer keeps the object alive, so it must exist as such.
    __asm__ volatile("" : "+r"(object) : : "memory");
    if (prefix_bytes)
        memcpy(object, prefix, prefix_bytes);
    if (kind->cleared)
        clear_after(grant, prefix_bytes);
    tam_state_store(object, tam_kind_state(kind, tam_block_cell_bytes(block)));
    __atomic_store_n(&block->owned, false, __ATOMIC_RELEASE);
    // The original keeps its referents alive until the copy can.
    __asm__ volatile("" : : "r"(prefix) : "memory");
    return object;
}

bool tam_large_grow(struct tam_page *block, size_t pages)
{
    size_t added = pages - block->pages;
    struct tam_grant grant = tam_pages_take_at(tam_block_number(block) + block->pages, added);
    if (!grant.page)
        return false;
    if (tam_kinds[block->kind].cleared || block->mixed)
        clear_after(grant, 0);
    tam_block_extend(block, added);
    block[1].unasked = 0;
    return true;
}

void tam_large_shrink(struct tam_page *block, size_t pages)
{
    size_t removed = block->pages - pages;
    block->pages = (uint32_t)pages;
    block[1].unasked = 0;
    tam_block_free_pages(tam_block_number(block) + pages, removed);
}

void tam_large_free(struct tam_page *block)
{
    tam_state_store(tam_block_address(block), TAM_STATE_FREE);
    tam_block_free_pages(tam_block_number(block), block->pages);
}
