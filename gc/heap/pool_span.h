// Spans: 64 KiB of a shared chunk, cut into cells of one size.
//
// A bit in the chunk's header says whether a cell is taken. malloc keeps taken cells in its
// threads' caches too, and tells those from the program's by a seal in their second word.
//
// Invariants:
//   - A free cell within `reach` holds the seal, and so does one in a cache.
//   - The seal is new each time that the span is opened, so none that was left in memory counts.
//     It is 0 for the kinds that are zeroed.
//   - A cell is sealed before its bit is set, for a collection that stops the holder in between.
#pragma once

#include "gc/heap/pool_space.h"
#include "gc/os/message.h"

enum { TAM_POOL_CLASSES = 69 }; // The first is not used.

struct tam_pool_span {
    uint64_t seal;
    uint32_t reciprocal;  // Of the cell size, times 2 ** 32 and rounded up.
    uint32_t reach;       // The bytes that have ever been taken. 0 if this is no span of cells.
    uint8_t malloc_class; // 0 for the other kinds.
    uint8_t size_class;
    uint16_t cell_bytes;
    uint16_t vacant; // Cells, like the next.
    uint16_t capacity;
    uint64_t full_words; // A bit for each word of its bitmap.
    struct tam_pool_arena *arena;
    struct tam_pool_link vacancy; // Among the arena's spans of this class that have a free cell.
} __attribute__((aligned(64)));

extern TAM_HIDDEN uint16_t tam_pool_class_bytes[TAM_POOL_CLASSES];

// Any thread may call it, at any time.
void tam_pool_classes_init(void);

TAM_INLINE size_t tam_pool_class_for(size_t bytes)
{
    return TAM_POOL_SPACE.class_by_granules[(bytes + TAM_POOL_ALIGNMENT - 1) / TAM_POOL_ALIGNMENT];
}

// The first class for this size whose cells are aligned so, or 0 if there is none.
size_t tam_pool_class_aligned(size_t bytes, size_t alignment);

TAM_INLINE bool tam_pool_has_span(const void *address)
{
    size_t bytes = __atomic_load_n(&TAM_POOL_SPACE.bytes, __ATOMIC_ACQUIRE);
    return (uintptr_t)address - TAM_POOL_SPACE.base < bytes;
}

TAM_INLINE struct tam_pool_span *tam_pool_span_of(const void *address)
{
    return &TAM_POOL_SPACE.spans[((uintptr_t)address - TAM_POOL_SPACE.base) / TAM_POOL_SPAN_BYTES];
}

TAM_INLINE char *tam_pool_span_address(const struct tam_pool_span *span)
{
    return (char *)TAM_POOL_SPACE.base + (span - TAM_POOL_SPACE.spans) * TAM_POOL_SPAN_BYTES;
}

TAM_INLINE bool tam_pool_span_reaches(const struct tam_pool_span *span, const void *address)
{
    return (uint16_t)(uintptr_t)address < __atomic_load_n(&span->reach, __ATOMIC_RELAXED);
}

// With offsets and sizes this small, the high half of this product is their exact quotient, and the
// low half is less than the reciprocal only if there is no remainder.
TAM_INLINE uint64_t tam_pool_span_divide(const struct tam_pool_span *span, const void *address)
{
    return (uint16_t)(uintptr_t)address * (uint64_t)span->reciprocal;
}

// Whether a cell that has ever been taken starts at the address.
TAM_INLINE bool tam_pool_span_has_cell(const struct tam_pool_span *span, const void *address)
{
    return tam_pool_span_reaches(span, address) &&
           (uint32_t)tam_pool_span_divide(span, address) < span->reciprocal;
}

// The word of the bitmap for this cell of the span that contains the address.
TAM_INLINE uint64_t *tam_pool_cell_bits(const void *address, size_t cell)
{
    size_t span = tam_pool_page_of(address) / TAM_POOL_SPAN_PAGES;
    return &tam_pool_chunk_around(address)->pages.cells[cell / 512][span][cell / 64 % 8];
}

// The start of the taken cell that contains an address within the span's reach, or NULL.
char *tam_pool_cell_around(const struct tam_pool_span *span, const void *address);

// The rest is for the holder of the arena.

void tam_pool_span_open(struct tam_pool_span *span, struct tam_pool_arena *arena, size_t size_class,
                        uint64_t seal);

// Takes the lowest `count` free cells, of which there must be as many, and stores them downwards
// from just below `top`.
void tam_pool_span_take(struct tam_pool_span *span, size_t count, void **top);

// Frees the first of the cells and any that follow it from the same span, and returns how many.
TAM_INLINE size_t tam_pool_span_give(struct tam_pool_span *span, void *const *cells, size_t most)
{
    const char *first = cells[0];
    uint64_t reciprocal = span->reciprocal;
    uint64_t words = 0;
    size_t count = 0;
    do {
        size_t cell = (uint16_t)(uintptr_t)cells[count] * reciprocal >> 32;
        uint64_t *word = tam_pool_cell_bits(first, cell);
        if (tam_unlikely(!(*word >> cell % 64 & 1)))
            tam_fatal("double free: the block at %p was freed twice, and written to in between",
                      cells[count]);
        __atomic_store_n(word, *word ^ UINT64_C(1) << cell % 64, __ATOMIC_RELAXED);
        words |= UINT64_C(1) << cell / 64;
    } while (++count < most && ((uintptr_t)cells[count] ^ (uintptr_t)first) < TAM_POOL_SPAN_BYTES);
    span->full_words &= ~words;
    span->vacant += (uint16_t)count;
    return count;
}
