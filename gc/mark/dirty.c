#include "gc/mark/dirty.h"

#include "gc/heap/sweep.h"
#include "gc/os/memory.h"
#include "gc/os/pinned.h"
#include "gc/os/write_tracking.h"

static size_t registered_bytes;

// Protection is by whole system pages.
static size_t pages_per_system_page;

bool tam_dirty_available(void)
{
    if (!tam_tracking_open())
        return false;
    pages_per_system_page = tam_max(tam_os_page_size() / TAM_PAGE, 1);
    return true;
}

static void forget_guards(void)
{
    tam_bitmap_fill(TAM_BITMAP_GUARDED, false, 0, registered_bytes / TAM_PAGE);
    registered_bytes = 0;
    tam_tracking_close();
}

static void note_written(const char *begin, const char *end, void *written_pages)
{
    *(size_t *)written_pages +=
        tam_bitmap_fill(TAM_BITMAP_GUARDED, false, tam_page_of(begin), tam_page_of(end));
}

bool tam_dirty_read(size_t *written_pages)
{
    size_t end = tam_bitmap_rewind(TAM_BITMAP_GUARDED, false, 0, registered_bytes / TAM_PAGE);
    size_t begin = tam_bitmap_find(TAM_BITMAP_GUARDED, true, 0, end);
    *written_pages = 0;
    if (begin == end || (tam_tracking_intact() &&
                         tam_tracking_visit_written(tam_page_address(begin), tam_page_address(end),
                                                    note_written, written_pages)))
        return true;
    forget_guards();
    return false;
}

// Changes only the pages that need it, with one system call for each stretch.
static bool set_guards(size_t page, size_t end, bool guarded)
{
    size_t unit = pages_per_system_page;
    page = guarded ? tam_align_up(page, unit) : tam_align_down(page, unit);
    end = guarded ? tam_align_down(end, unit) : tam_align_up(end, unit);
    page = tam_bitmap_find(TAM_BITMAP_GUARDED, !guarded, page, end);
    if (page >= end)
        return true;
    end = tam_bitmap_rewind(TAM_BITMAP_GUARDED, guarded, page, end);
    tam_bitmap_fill(TAM_BITMAP_GUARDED, guarded, page, end);
    return tam_tracking_protect(tam_page_address(page), (end - page) * TAM_PAGE, guarded);
}

// Finds the next stretch to guard from *page on, moves *page to it and returns its end.
// Pointer-free blocks need no guard, but small full ones may lie inside a stretch, which saves
// system calls.
static size_t next_stretch(size_t *page)
{
    size_t end = 0;
    size_t reached = 0;
    for (struct tam_page *block = tam_block_from(*page); block; block = tam_block_from(reached)) {
        bool leaf = tam_kind_is_leaf(&tam_kinds[block->kind]) && !block->mixed;
        bool fits = tam_block_is_settled(block) && !(leaf && tam_block_is_large(block));
        if (end && (!fits || tam_block_number(block) != reached))
            break;
        reached = tam_block_number(block) + tam_block_pages(block);
        if (fits && !leaf) {
            *page = end ? *page : tam_block_number(block);
            end = reached;
        }
    }
    return end;
}

static bool guard_settled_blocks(void)
{
    size_t done = 0;
    for (size_t page = 0, end; (end = next_stretch(&page)); done = page = end)
        if (!set_guards(done, page, false) || !set_guards(page, end, true))
            return false;
    return set_guards(done, tam_space_pages(), false);
}

// The kernel writes these without a fault, so their protection means nothing.
static void unguard_pinned(const char *begin, const char *end, void *failed)
{
    uintptr_t low = tam_max((uintptr_t)begin, tam_space.base);
    uintptr_t high = tam_min((uintptr_t)end, tam_space.base + registered_bytes);
    if (low < high &&
        !set_guards(tam_page_of((char *)low), tam_page_of((char *)high - 1) + 1, false))
        *(bool *)failed = true;
}

void tam_dirty_guard(void)
{
    size_t known = registered_bytes;
    registered_bytes = tam_space.bytes;
    bool failed = false;
    if (!tam_tracking_intact() ||
        (known < tam_space.bytes &&
         !tam_tracking_register((char *)tam_space.base + known, tam_space.bytes - known)) ||
        !guard_settled_blocks() || !tam_os_visit_pinned(unguard_pinned, &failed) || failed)
        forget_guards();
}

void tam_dirty_unguard_all(void)
{
    if (registered_bytes &&
        !(tam_tracking_intact() && set_guards(0, registered_bytes / TAM_PAGE, false)))
        forget_guards();
}

void tam_dirty_forget_in_child(void)
{
    forget_guards();
}
