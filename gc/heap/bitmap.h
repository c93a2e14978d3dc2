// The per-page bitmaps of struct tam_chunk, each seen as one long row of bits.
#pragma once

#include "gc/heap/space.h"

enum tam_bitmap {
    TAM_BITMAP_FREE = offsetof(struct tam_chunk, free),
    TAM_BITMAP_RESIDENT = offsetof(struct tam_chunk, resident),
    TAM_BITMAP_GUARDED = offsetof(struct tam_chunk, guarded),
};

TAM_INLINE uint64_t *tam_bitmap_word(enum tam_bitmap bitmap, size_t page)
{
    char *chunk = (char *)&tam_space.chunks[page / TAM_CHUNK_PAGES];
    return (uint64_t *)(chunk + bitmap) + page % TAM_CHUNK_PAGES / 64;
}

TAM_INLINE bool tam_bitmap_test(enum tam_bitmap bitmap, size_t page)
{
    return *tam_bitmap_word(bitmap, page) >> page % 64 & 1;
}

// The first page in [page, end) whose bit has this value, or `end`.
TAM_INLINE size_t tam_bitmap_find(enum tam_bitmap bitmap, bool value, size_t page, size_t end)
{
    for (; page < end; page = tam_align_down(page, 64) + 64) {
        uint64_t word = *tam_bitmap_word(bitmap, page);
        uint64_t matches = (value ? word : ~word) >> page % 64;
        if (matches)
            return tam_min(page + (size_t)__builtin_ctzll(matches), end);
    }
    return end;
}

// The lowest page from `floor` up such that all bits from it to `page`, exclusive, have this value.
TAM_INLINE size_t tam_bitmap_rewind(enum tam_bitmap bitmap, bool value, size_t floor, size_t page)
{
    for (; page > floor; page = tam_align_down(page - 1, 64)) {
        uint64_t word = *tam_bitmap_word(bitmap, page - 1);
        uint64_t others = (value ? ~word : word) << (63 - (page - 1) % 64);
        if (others)
            return tam_max(page - (size_t)__builtin_clzll(others), floor);
    }
    return floor;
}

// Gives the bits of [page, end) this value, and returns how many that changed.
TAM_INLINE size_t tam_bitmap_fill(enum tam_bitmap bitmap, bool value, size_t page, size_t end)
{
    size_t changed = 0;
    while (page < end) {
        size_t bits = tam_min(end - page, 64 - page % 64);
        uint64_t *word = tam_bitmap_word(bitmap, page);
        uint64_t flips = (value ? ~*word : *word) & UINT64_MAX >> (64 - bits) << page % 64;
        *word ^= flips;
        changed += flips ? (size_t)__builtin_popcountll(flips) : 0;
        page += bits;
    }
    return changed;
}
