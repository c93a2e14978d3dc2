#include "gc/heap/run.h"

#include "gc/heap/pages.h"

#include <string.h>

// A run starts with one block, so that an idle thread pins little, and doubles its claims up to
// this many pages, where the lock no longer shows in a profile.
enum { MAX_CLAIM_PAGES = 8 };

static void list_whole_block(struct tamis_run *run, char *cell, const struct tam_class *cells)
{
    size_t bytes = cells->cell_bytes;
    char *last = cell + (cells->cells - 1) * bytes;
    char *first = cell;
    if (run->cleared)
        memset(cell, 0, cells->cells * bytes);
#pragma GCC unroll 4
    for (; cell < last; cell += bytes)
        *(void **)cell = cell + bytes;
    *(void **)last = NULL;
    tam_compiler_barrier();
    run->free = first;
}

// Reads only the states, and without a branch, as which cells are free is unpredictable.
static void list_free_cells(struct tamis_run *run, char *first, const struct tam_class *cells)
{
    uint16_t found[TAM_MAX_CELLS_PER_BLOCK + 1];
    size_t count = 0;
    size_t bytes = cells->cell_bytes;
    size_t step = bytes / TAM_GRANULE;
    const uint8_t *states = tam_state_at(first);
#pragma GCC unroll 4
    for (size_t granule = 0; granule < cells->cells * step; granule += step) {
        found[count] = (uint16_t)granule;
        count += __atomic_load_n(&states[granule], __ATOMIC_RELAXED) == TAM_STATE_FREE;
    }
    // Pairs with tam_state_store, where another thread let go of one of these cells.
    __atomic_thread_fence(__ATOMIC_ACQUIRE);

    void *head = NULL;
    while (count > 0) {
        char *cell = first + (size_t)found[--count] * TAM_GRANULE;
        if (run->cleared)
            tam_cell_clear(cell, bytes);
        *(void **)cell = head;
        head = cell;
    }
    tam_compiler_barrier();
    run->free = head;
}

void tam_run_list_cells(struct tamis_run *run)
{
    const struct tam_page *block = &tam_space.pages[run->block];
    const struct tam_class *cells = &tam_classes[block->size_class];

    if (block->free_cells == cells->cells)
        list_whole_block(run, tam_page_address(run->block), cells);
    else
        list_free_cells(run, tam_page_address(run->block), cells);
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
