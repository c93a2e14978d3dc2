#include "gc/heap/pool_chunk.h"

#include "gc/os/memory.h"

// The first page from this one on whose bit has this value, or TAM_POOL_PAGES.
TAM_INLINE size_t next_with(const uint64_t *bits, bool value, size_t page)
{
    for (; page < TAM_POOL_PAGES; page = tam_align_down(page, 64) + 64) {
        uint64_t matches = (value ? bits[page / 64] : ~bits[page / 64]) >> page % 64;
        if (matches)
            return page + (size_t)__builtin_ctzll(matches);
    }
    return TAM_POOL_PAGES;
}

// Where the run of free pages that ends at this one begins. The header's pages are never free.
static size_t start_of_free_run(const struct tam_pool_pages *pages, size_t page)
{
    for (;; page = tam_align_down(page - 1, 64)) {
        uint64_t taken = ~pages->free[(page - 1) / 64] << (63 - (page - 1) % 64);
        if (taken)
            return page - (size_t)__builtin_clzll(taken);
    }
}

// Returns how many bits that changed.
TAM_INLINE size_t fill(uint64_t *bits, bool value, size_t page, size_t count)
{
    size_t changed = 0;
    for (size_t end = page + count, step; page < end; page += step) {
        step = tam_min(end - page, 64 - page % 64);
        uint64_t mask = UINT64_MAX >> (64 - step) << page % 64;
        uint64_t flips = (value ? ~bits[page / 64] : bits[page / 64]) & mask;
        bits[page / 64] ^= flips;
        changed += flips == mask ? step : (size_t)__builtin_popcountll(flips);
    }
    return changed;
}

void tam_pool_chunk_init(struct tam_pool_chunk *chunk)
{
    chunk->pages.room = TAM_POOL_PAGES - TAM_POOL_HEADER_PAGES;
    fill(chunk->pages.free, true, TAM_POOL_HEADER_PAGES, chunk->pages.room);
}

// Stores the length of the longest run that it passes over.
TAM_INLINE size_t find_run(const uint64_t *bits, size_t count, size_t alignment, size_t *longest)
{
    for (size_t page = 0, end; (page = next_with(bits, true, page)) < TAM_POOL_PAGES; page = end) {
        end = next_with(bits, false, page);
        if (tam_align_up(page, alignment) + count <= end)
            return tam_align_up(page, alignment);
        *longest = tam_max(*longest, end - page);
    }
    return 0;
}

size_t tam_pool_chunk_find(struct tam_pool_chunk *chunk, size_t count, size_t alignment)
{
    size_t longest = 0;
    size_t page = find_run(chunk->pages.free, count, alignment, &longest);
    if (!page)
        chunk->pages.room = (unsigned)longest;
    return page;
}

size_t tam_pool_chunk_find_idle(const struct tam_pool_chunk *chunk, size_t count, size_t alignment)
{
    return find_run(chunk->pages.idle, count, alignment, &(size_t){0});
}

bool tam_pool_chunk_is_idle(const struct tam_pool_chunk *chunk, size_t page, size_t count)
{
    return next_with(chunk->pages.idle, false, page) >= page + count;
}

bool tam_pool_chunk_is_free(const struct tam_pool_chunk *chunk, size_t page, size_t count)
{
    return next_with(chunk->pages.free, false, page) >= page + count;
}

size_t tam_pool_chunk_take(struct tam_pool_chunk *chunk, size_t page, size_t count)
{
    fill(chunk->pages.free, false, page, count);
    size_t idle = fill(chunk->pages.idle, false, page, count);
    chunk->pages.taken += (unsigned)count;
    chunk->idle_bytes -= idle * TAM_POOL_PAGE;
    return idle;
}

size_t tam_pool_chunk_give(struct tam_pool_chunk *chunk, size_t page, size_t count)
{
    struct tam_pool_pages *pages = &chunk->pages;
    fill(pages->free, true, page, count);
    fill(pages->idle, true, page, count);
    pages->taken -= (unsigned)count;
    chunk->idle_bytes += count * TAM_POOL_PAGE;
    size_t run = next_with(pages->free, false, page + count) - start_of_free_run(pages, page);
    pages->room = (unsigned)tam_max(pages->room, run);
    return run;
}

void tam_pool_chunk_release(struct tam_pool_chunk *chunk)
{
    struct tam_pool_pages *pages = &chunk->pages;
    size_t unit = tam_os_page_size() / TAM_POOL_PAGE;
    for (size_t page = 0, end; (page = next_with(pages->idle, true, page)) < TAM_POOL_PAGES;
         page = end) {
        end = next_with(pages->free, false, page);
        size_t from = tam_align_up(start_of_free_run(pages, page), unit);
        size_t count = tam_saturating_sub(tam_align_down(end, unit), from);
        if (count && tam_os_release(tam_pool_page_address(chunk, from), count * TAM_POOL_PAGE))
            chunk->idle_bytes -= fill(pages->idle, false, from, count) * TAM_POOL_PAGE;
    }
}

size_t tam_pool_chunk_block_around(const struct tam_pool_chunk *chunk, size_t page)
{
    size_t lowest = tam_saturating_sub(page, TAM_POOL_LARGEST_SHARED / TAM_POOL_PAGE);
    for (size_t first = page; first > lowest; first--) {
        size_t length = __atomic_load_n(&chunk->pages.lengths[first], __ATOMIC_RELAXED);
        if (length)
            return page - first < length % TAM_POOL_FREED ? first : 0;
    }
    return 0;
}
