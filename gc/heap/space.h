// The heap's address space and its side tables.
//
// The heap is one stretch of a window at a random high address, where integers seldom point.
// Nothing is reserved: the heap and each table are mapped as they grow, and never move.
#pragma once

#include "gc/heap/state.h"

// The heap's own unit, whatever the system's page size.
enum {
    TAM_PAGE_SHIFT = 12,
    TAM_PAGE = 1 << TAM_PAGE_SHIFT,
    TAM_CHUNK_PAGES = 512, // The space grows by whole chunks.
};

// A block is one large object, or a few pages of equal cells. It is named by its first page.
// Page 0 is never used, so that 0 can mean no block and the heap's base points at no object.
//
// Threads set `owned` and `touched` without the lock, so each has a byte to itself.
struct tam_page {
    uint32_t distance;  // Pages back to the block's first.
    uint8_t size_class; // TAM_CLASS_NONE outside blocks.
    uint8_t kind;

    // The rest counts only on a block's first page.
    bool owned;   // A thread allocates from it, so it may be swept but not handed on.
    bool touched; // Its cells may have changed hands since it was last swept.
    // If not 0, freeing one of its objects must be reported: see tam_weak_forget.
    uint8_t watched;
    uint8_t bin;        // If not 0, tam_free needs nothing else: see tam_block_set_watched.
    uint16_t mixed : 1; // Some object's attributes are not its kind's.
    uint16_t free_cells : 15;
    union {
        uint32_t next;    // In a list of blocks of cells.
        uint32_t pages;   // Of a large object.
        uint32_t unasked; // On a large object's second page: bytes at its end never asked for.
    };
};

static_assert(sizeof(struct tam_page) == 16, "the page table should stay at 0.4% of the heap");

// A bit per page in each bitmap.
struct tam_chunk {
    uint64_t free[TAM_CHUNK_PAGES / 64];
    uint64_t resident[TAM_CHUNK_PAGES / 64]; // If clear, the page reads as zeros and costs nothing.
    uint64_t guarded[TAM_CHUNK_PAGES / 64];  // The kernel records writes: see gc/mark/dirty.h.
};

struct tam_space {
    uintptr_t base;
    size_t bytes; // Only grows. Read without the lock, after the tables that it covers are mapped.
    uint8_t *states;
    struct tam_page *pages;
    struct tam_chunk *chunks;
    uintptr_t window_mask; // A heap address agrees with the base in these bits.
    size_t capacity;
    unsigned colour;
    bool executable;
};

extern TAM_HIDDEN struct tam_space tam_space;

// Maps `chunks` more chunks at the end, and returns the first new page, or 0 if the system
// refuses. A foreign mapping in the way is stepped over. Needs the collector lock.
size_t tam_space_grow(size_t chunks);

// For a heap of 32 MiB or more, whose oldest objects would otherwise stay on small pages. Takes
// milliseconds, and no lock.
void tam_space_use_huge_pages_throughout(void);

TAM_INLINE size_t tam_space_pages(void)
{
    return tam_space.bytes >> TAM_PAGE_SHIFT;
}

TAM_INLINE bool tam_space_contains(const void *address)
{
    size_t bytes = __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE);
    return (uintptr_t)address - tam_space.base < bytes;
}

TAM_INLINE size_t tam_page_of(const void *address)
{
    return ((uintptr_t)address - tam_space.base) >> TAM_PAGE_SHIFT;
}

TAM_INLINE char *tam_page_address(size_t page)
{
    return (char *)tam_space.base + (page << TAM_PAGE_SHIFT);
}

TAM_INLINE uint8_t *tam_state_at(const void *address)
{
    return &tam_space.states[((uintptr_t)address - tam_space.base) >> TAM_GRANULE_SHIFT];
}

// Added to an address divided by the granule, this gives the address of its state.
TAM_INLINE uintptr_t tam_space_state_bias(void)
{
    return (uintptr_t)tam_space.states - (tam_space.base >> TAM_GRANULE_SHIFT);
}

TAM_INLINE unsigned tam_state_load(const void *address)
{
    return __atomic_load_n(tam_state_at(address), __ATOMIC_RELAXED);
}

// Release, because a cell may be handed to another thread as soon as its state says it is free.
TAM_INLINE void tam_state_store(const void *address, unsigned state)
{
    __atomic_store_n(tam_state_at(address), (uint8_t)state, __ATOMIC_RELEASE);
}
