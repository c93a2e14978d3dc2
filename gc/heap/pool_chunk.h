// Chunks: the pool's mappings, each aligned to 4 MiB and with its header at its start.
//
// A shared chunk is 1,024 pages. A run of them is either one block or, if it is an aligned 64 KiB,
// may be a span of cells. A block too large or too aligned for that has a private chunk, whose
// header ends before `pages`.
//
// Invariants:
//   - A free page that is not idle is zero, and costs no memory unless it is part of a huge page.
//   - Only the holder of a chunk's arena changes it, but for the marking of a block as freed.
//   - A block is entered last and withdrawn first, each by one store, so that a collection which
//     stops the holder anywhere sees it whole or not at all.
#pragma once

#include "gc/heap/pool_link.h"

enum {
    TAM_POOL_PAGE = 4096,
    TAM_POOL_PAGES = 1024,
    TAM_POOL_CHUNK_BYTES = TAM_POOL_PAGES * TAM_POOL_PAGE,
    TAM_POOL_SPAN_PAGES = 16,
    TAM_POOL_SPAN_BYTES = TAM_POOL_SPAN_PAGES * TAM_POOL_PAGE,
    TAM_POOL_SPANS = TAM_POOL_PAGES / TAM_POOL_SPAN_PAGES,
    TAM_POOL_LARGEST_SHARED = 1280 * 1024, // Three fit in a chunk.
    TAM_POOL_FREED = 1 << 15, // In a length: the block is on its way back to its arena.
};

struct tam_pool_pages {
    struct tam_pool_link with_span; // Among the chunks that may have room for a span.
    unsigned room;                  // No run of free pages is longer.
    unsigned taken;
    uint64_t free[TAM_POOL_PAGES / 64];
    uint64_t idle[TAM_POOL_PAGES / 64]; // Free, but not given back to the system.
    uint16_t lengths[TAM_POOL_PAGES];   // Of the block that starts on each page, or 0.
    // A bit for each cell, in up to eight cache lines for each span. Most need only the first few,
    // so this order leaves the header's last pages untouched.
    uint64_t cells[8][TAM_POOL_SPANS][8] __attribute__((aligned(64)));
};

struct tam_pool_chunk {
    struct tam_pool_arena *arena;
    struct tam_pool_link vacancy;  // Among those with as much room, or those to be unmapped.
    struct tam_pool_link idleness; // Among those that have idle memory.
    size_t mapped_bytes;
    size_t idle_bytes;
    size_t held_bytes;   // In a private chunk: its block's, and the idle ones that follow them.
    size_t block_offset; // 0 in a shared chunk.
    size_t block_bytes;  // Or 0. Odd while the block is on its way back to its arena.
    bool is_huge;        // The kernel has been asked for huge pages.
    bool is_marked;      // For gc/malloc/trace.c, in a private chunk.
    struct tam_pool_pages pages;
};

enum { TAM_POOL_HEADER_PAGES = sizeof(struct tam_pool_chunk) / TAM_POOL_PAGE + 1 };

TAM_INLINE struct tam_pool_chunk *tam_pool_chunk_around(const void *shared_address)
{
    return (struct tam_pool_chunk *)tam_align_down((uintptr_t)shared_address, TAM_POOL_CHUNK_BYTES);
}

TAM_INLINE size_t tam_pool_page_of(const void *shared_address)
{
    return (uintptr_t)shared_address / TAM_POOL_PAGE % TAM_POOL_PAGES;
}

TAM_INLINE char *tam_pool_page_address(const struct tam_pool_chunk *chunk, size_t page)
{
    return (char *)chunk + page * TAM_POOL_PAGE;
}

// Before a collection can find a block that only this thread knows of: makes the compiler keep its
// very address, and not just something that leads to it.
TAM_INLINE char *tam_pool_keep_in_sight(char *begin)
{
    __asm__ volatile("" : "+r"(begin) : : "memory");
    return begin;
}

// The rest is for shared chunks.

void tam_pool_chunk_init(struct tam_pool_chunk *chunk);

// The first of the lowest `count` free pages that start at a multiple of `alignment` pages. If
// there are none, returns 0 and makes `room` exact.
size_t tam_pool_chunk_find(struct tam_pool_chunk *chunk, size_t count, size_t alignment);
// The same for idle pages, without the change to `room`.
size_t tam_pool_chunk_find_idle(const struct tam_pool_chunk *chunk, size_t count, size_t alignment);
bool tam_pool_chunk_is_idle(const struct tam_pool_chunk *chunk, size_t page, size_t count);
bool tam_pool_chunk_is_free(const struct tam_pool_chunk *chunk, size_t page, size_t count);
// Takes free pages, and returns how many of them were idle.
size_t tam_pool_chunk_take(struct tam_pool_chunk *chunk, size_t page, size_t count);
// Makes pages idle, and returns the length of the free run that they are now part of.
size_t tam_pool_chunk_give(struct tam_pool_chunk *chunk, size_t page, size_t count);
// Gives the idle pages back to the system. Those that it will not take stay idle.
void tam_pool_chunk_release(struct tam_pool_chunk *chunk);

// The first page of the block that this page is part of, or 0. It may be one that is freed.
size_t tam_pool_chunk_block_around(const struct tam_pool_chunk *chunk, size_t page);
