#include "gc/mark/dirty.h"

#include "gc/heap/sweep.h"
#include "gc/os/memory.h"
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

// A mark procedure or a type's descriptor may lead to memory whose changes the kernel does not see.
static bool can_skip_when_clean(const struct tam_page *block)
{
    return block->kind == TAM_KIND_TYPED || !tam_kind_is_described(&tam_kinds[block->kind]);
}

size_t tam_dirty_guard(void)
{
    bool working =
        tam_tracking_intact() && (registered_bytes == tam_space.bytes ||
                                  tam_tracking_register((char *)tam_space.base + registered_bytes,
                                                        tam_space.bytes - registered_bytes));
    registered_bytes = tam_space.bytes;

    // Blocks of the first sort are guarded and those about to be written are not. Full pointer-free
    // blocks may be either, and join the stretch that they are in to save system calls.
    size_t exposed = 0;
    size_t done = 0;
    size_t stretch = 0;
    size_t stretch_end = 0;
    size_t previous_end = 0;
    TAM_FOR_EACH_BLOCK (block) {
        size_t page = tam_block_number(block);
        bool full = !block->touched && tam_block_is_dense(block);
        bool leaf = tam_kind_is_leaf(&tam_kinds[block->kind]) && !block->mixed;
        if (page != previous_end || !full || (leaf && tam_block_is_large(block)) ||
            !can_skip_when_clean(block)) {
            if (stretch < stretch_end) {
                working = working && set_guards(done, stretch, false) &&
                          set_guards(stretch, stretch_end, true);
                done = stretch_end;
            }
            stretch = stretch_end = 0;
        }
        previous_end = page + tam_block_pages(block);
        if (leaf)
            continue;
        if (full && can_skip_when_clean(block)) {
            stretch = stretch ? stretch : page;
            stretch_end = previous_end;
        } else {
            exposed += (tam_block_cells(block) - block->free_cells) * tam_block_cell_bytes(block);
        }
    }
    if (stretch < stretch_end) {
        working =
            working && set_guards(done, stretch, false) && set_guards(stretch, stretch_end, true);
        done = stretch_end;
    }
    if (!working || !set_guards(done, tam_space_pages(), false))
        forget_guards();
    return exposed;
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
