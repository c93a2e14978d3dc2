#include "gc/heap/run.h"

#include "gc/heap/pages.h"

#include <string.h>

// A run starts with one block, so that an idle thread pins little, and doubles its claims up to
// this many pages, where the lock no longer shows in a profile.
enum { MAX_CLAIM_PAGES = 8 };

TAM_INLINE void *list_whole_block(char *first, size_t cells, size_t bytes, bool cleared)
{
    char *last = first + (cells - 1) * bytes;
    if (cleared)
        memset(first, 0, cells * bytes);
#pragma GCC unroll 4
    for (char *cell = first; cell < last; cell += bytes)
        *(void **)cell = cell + bytes;
    *(void **)last = NULL;
    return first;
}

// Reads only the states, and without a branch, as which cells are free is unpredictable.
TAM_INLINE void *list_free_cells(char *first, size_t cells, size_t bytes, bool cleared)
{
    char *found[TAM_MAX_CELLS_PER_BLOCK + 1];
    size_t count = 0;
    const uint8_t *states = tam_state_at(first);
#pragma GCC unroll 8
    for (size_t i = 0; i < cells; i++) {
        found[count] = first + i * bytes;
        count += states[i * (bytes / TAM_GRANULE)] < 1;
    }
    // Pairs with tam_state_store, where another thread let go of one of these cells.
    __atomic_thread_fence(__ATOMIC_ACQUIRE);

    found[count] = NULL;
    for (size_t i = 0; i < count; i++) {
        if (cleared)
            tam_clear(found[i], bytes);
        *(void **)found[i] = found[i + 1];
    }
    return found[0];
}

TAM_INLINE void list_cells(struct tamis_run *run, size_t cells, size_t bytes)
{
    char *first = tam_page_address(run->block);
    void *list = tam_space.pages[run->block].free_cells == cells
                     ? list_whole_block(first, cells, bytes, run->cleared)
                     : list_free_cells(first, cells, bytes, run->cleared);
    tam_compiler_barrier();
    run->free = list;
}

// Most cells are of the smallest sizes, which get loops of their own.
void tam_run_list_cells(struct tamis_run *run)
{
    const struct tam_page *block = &tam_space.pages[run->block];
    const struct tam_class *cells = &tam_classes[block->size_class];
    for (size_t i = 0; block->next && i < TAM_PAGE / TAM_GRANULE; i += 64)
        __builtin_prefetch(tam_state_at(tam_page_address(block->next)) + i, 1);
    if (cells->cell_bytes == 16)
        list_cells(run, TAM_PAGE / 16, 16);
    else if (cells->cell_bytes == 32)
        list_cells(run, TAM_PAGE / 32, 32);
    else if (cells->cell_bytes == 48)
        list_cells(run, TAM_PAGE / 48, 48);
    else
        list_cells(run, cells->cells, cells->cell_bytes);
}

static void disown_first_block(struct tamis_run *run)
{
    struct tam_page *block = &tam_space.pages[run->block];
    run->block = block->next;
    // A sweep that sees this also sees the states of the objects allocated here.
    __atomic_store_n(&block->owned, false, __ATOMIC_RELEASE);
}

bool tam_run_advance(struct tamis_run *run)
{
    if (run->block)
        disown_first_block(run);
    if (!run->block)
        return false;
    tam_run_list_cells(run);
    return true;
}

static struct tam_page *claim_block(unsigned kind, unsigned size_class)
{
    uint32_t *vacant = &tam_kinds[kind].vacant[size_class];
    if (*vacant) {
        struct tam_page *block = &tam_space.pages[*vacant];
        *vacant = block->next;
        block->owned = block->touched = true;
        return block;
    }
    size_t pages = tam_classes[size_class].pages;
    size_t page = pages == 1 ? tam_pages_take_one() : tam_pages_take(pages).page;
    return page ? tam_block_open(page, pages, kind, size_class) : NULL;
}

size_t tam_run_claim(struct tamis_run *run, unsigned kind, unsigned size_class)
{
    size_t cell_bytes = tam_classes[size_class].cell_bytes;
    size_t claimed = 0;
    uint32_t *link = &run->block;
    do {
        struct tam_page *block = claim_block(kind, size_class);
        if (!block)
            break;
        claimed += block->free_cells * cell_bytes;
        *link = (uint32_t)tam_block_number(block);
        link = &block->next;
    } while (claimed + TAM_PAGE / 2 < (size_t)run->claim_pages * TAM_PAGE);
    *link = 0;
    run->claim_pages = (uint8_t)tam_min(tam_max(2 * (size_t)run->claim_pages, 1), MAX_CLAIM_PAGES);
    return claimed;
}

// Their blocks are still touched, as sweeping leaves them so while owned or with a cached cell.
size_t tam_cells_drop(void **list, size_t cell_bytes)
{
    size_t dropped = 0;
    void **cell = *list;
    *list = NULL;
    for (; cell; dropped += cell_bytes) {
        void **next = *cell;
        tam_state_store(cell, TAM_STATE_FREE);
        cell = next;
    }
    return dropped;
}

size_t tam_run_abandon(struct tamis_run *run, size_t cell_bytes)
{
    size_t unused = tam_cells_drop(&run->free, cell_bytes);
    if (run->block)
        disown_first_block(run);
    while (run->block) {
        unused += tam_space.pages[run->block].free_cells * cell_bytes;
        disown_first_block(run);
    }
    run->claim_pages /= 2;
    return unused;
}
