// The heap's address space and its side tables.
//
// The heap is one stretch of a window at a random high address, where integers seldom point.
// Nothing is reserved: the heap and each table are mapped as they grow, and never move or shrink.
// So any address in the space, and its entry in any table, can be read at any time without a lock.
#pragma once

#include "gc/heap/state.h"
#include "gc/os/lock.h"

// The heap's own unit, whatever the system's page size. Page 0 is never used, so that 0 can mean no
// page and the heap's base points at no object.
enum {
    TAM_PAGE_SHIFT = 12,
    TAM_PAGE = 1 << TAM_PAGE_SHIFT,
    TAM_PAGE_GRANULES = TAM_PAGE / TAM_GRANULE,
    TAM_CHUNK_PAGES = 512, // The space grows by whole chunks, each the size of a huge page.
};

#define TAM_CHUNK_BYTES ((size_t)TAM_CHUNK_PAGES * TAM_PAGE)

enum tam_page_use {
    TAM_PAGE_UNUSED,
    TAM_PAGE_CELLS, // Small objects of one kind and any sizes. One may reach into the next pages.
    TAM_PAGE_LARGE_FIRST,
    TAM_PAGE_LARGE_REST,
};

// Reasons why an object that starts on a page cannot be freed or resized the fast way.
enum {
    TAM_NOTE_REGISTERED = 1, // A weak table has an entry for some object, or for a word in it.
    TAM_NOTE_ALTERED = 2,    // Some object's attributes are not its kind's.
    TAM_NOTE_SAMPLE = 4,     // From this bit up: how many objects the heap profile has sampled.
};

struct tam_page {
    union {
        uint32_t pages;    // TAM_PAGE_LARGE_FIRST
        uint32_t distance; // TAM_PAGE_LARGE_REST: pages back to the first.
        struct {           // TAM_PAGE_CELLS, in granules, as of the page's last sweep.
            uint16_t live; // Of the cells that start here.
            uint8_t free;
            uint8_t starts;
        };
    };
    uint8_t use;
    uint8_t kind;
    bool touched;  // Its cells may have changed hands since it was swept. Set without a lock.
    uint8_t notes; // Guarded by the collector lock.
} __attribute__((aligned(8)));

static_assert(sizeof(struct tam_page) == 8, "an entry must be readable in one load");

// Adjacent pages that have room for cells. See gc/heap/vacancies.h.
struct tam_vacancy {
    uint32_t next;
    uint16_t pages;
    uint16_t free_granules;
};

// A bit per page in each. The heap lock guards them, but for the last.
enum tam_bitmap {
    TAM_BITMAP_FREE,
    TAM_BITMAP_RESIDENT,  // If clear, the page reads as zeros and costs nothing.
    TAM_BITMAP_SCANNABLE, // It may hold pointers.
    TAM_BITMAP_ROOTED,    // It may hold uncollectable objects, or some with a disclaim procedure.
    TAM_BITMAP_OWNED,     // A thread is allocating from it.
    TAM_BITMAP_RESTLESS,  // See gc/heap/restless.h.
    TAM_BITMAP_UNSWEPT,
    TAM_BITMAP_FULL,      // Its last sweep found no room worth offering.
    TAM_BITMAP_PROTECTED, // Only a hint: see gc/mark/dirty.h.
    TAM_BITMAPS
};

struct tam_chunk {
    uint64_t bitmaps[TAM_BITMAPS][TAM_CHUNK_PAGES / 64];
    bool is_huge;      // See gc/heap/huge.h.
    bool awaits_tally; // See gc/heap/sweep.c.
} __attribute__((aligned(64)));

struct tam_space {
    // The first three are public, as struct tamis_cards.
    uintptr_t base;
    size_t bytes;   // Only grows. Stored after the tables that it covers are mapped.
    uint8_t *cards; // A byte per page: see gc/heap/cards.h.
    uint8_t *states;
    uint8_t *classes; // Of the long cells: see tam_class_at.
    struct tam_page *pages;
    struct tam_vacancy *vacancies; // By page too.
    struct tam_chunk *chunks;
    uintptr_t window_mask; // A heap address agrees with the base in these bits.
    size_t capacity;
    unsigned colour;
    bool executable;
};

extern TAM_HIDDEN struct tam_space tam_space;

// Maps `chunks` more chunks at the end, and returns the first new page, or 0 if the system
// refuses. A foreign mapping in the way is stepped over.
size_t tam_space_grow(size_t chunks);

// Waits until the space is not growing. That takes a dozen system calls, and the kernel makes each
// wait for any call that is changing the protection of pages. So a series of those leaves room.
void tam_space_let_growth_pass(void);

// Sets GC_least_plausible_heap_addr and its partner.
void tam_space_publish_bounds(void);

// Whether the heap stays at or below this address, however it grows.
TAM_INLINE bool tam_space_is_within(uintptr_t highest)
{
    return tam_space.base + tam_space.capacity - 1 <= highest;
}

// Gives back the parts of the tables that describe only [page, end), all of it free.
void tam_space_release_tables(size_t page, size_t end);

TAM_INLINE size_t tam_space_pages(void)
{
    return __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE) >> TAM_PAGE_SHIFT;
}

TAM_INLINE uintptr_t tam_offset_of(const void *address)
{
    return (uintptr_t)address - tam_space.base;
}

TAM_INLINE bool tam_space_contains(const void *address)
{
    size_t bytes = __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE);
    return tam_offset_of(address) < bytes;
}

TAM_INLINE size_t tam_page_of(const void *address)
{
    return tam_offset_of(address) >> TAM_PAGE_SHIFT;
}

TAM_INLINE char *tam_page_address(size_t page)
{
    return (char *)tam_space.base + (page << TAM_PAGE_SHIFT);
}

TAM_INLINE size_t tam_granule_of(const void *address)
{
    return tam_offset_of(address) >> TAM_GRANULE_SHIFT;
}

TAM_INLINE char *tam_granule_address(size_t granule)
{
    return (char *)tam_space.base + (granule << TAM_GRANULE_SHIFT);
}

TAM_INLINE uint8_t *tam_state_at(const void *address)
{
    return &tam_space.states[tam_granule_of(address)];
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

// The size class of the long cell that starts at this granule. No two long cells start within
// TAM_LENGTH_LONG granules of each other, so a byte for that many is enough. Where none starts
// it may hold any value, since nothing clears what a cell or a large object has left there.
TAM_INLINE uint8_t *tam_class_at(size_t granule)
{
    return &tam_space.classes[granule / TAM_LENGTH_LONG];
}
