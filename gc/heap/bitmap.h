// The per-page bitmaps of struct tam_chunk, each seen as one long row of bits.
#pragma once

#include "gc/heap/space.h"

TAM_INLINE uint64_t *tam_bitmap_word(enum tam_bitmap bitmap, size_t page)
{
    return &tam_space.chunks[page / TAM_CHUNK_PAGES].bitmaps[bitmap][page % TAM_CHUNK_PAGES / 64];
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

// The first page in [page, end) at which this many set bits start, at most 64, or `end`. Looks at a
// word's pages together, since there may be many shorter runs.
TAM_INLINE size_t tam_bitmap_find_several(enum tam_bitmap bitmap, size_t count, size_t page,
                                          size_t end)
{
    tam_assert(count <= 64);
    for (; page < end; page = tam_align_down(page, 64) + 64) {
        size_t next = tam_align_down(page, 64) + 64;
        unsigned __int128 starts = next < tam_space_pages() ? *tam_bitmap_word(bitmap, next) : 0;
        starts = starts << 64 | *tam_bitmap_word(bitmap, page);
        for (size_t known = 1; known < count; known *= 2)
            starts &= starts >> tam_min(known, count - known) % 64;
        uint64_t matches = (uint64_t)starts >> page % 64;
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

// Moves *page to the start of the next run of set bits before `end`, and returns the run's end.
// If there is none, both are `end`.
TAM_INLINE size_t tam_bitmap_next_run(enum tam_bitmap bitmap, size_t *page, size_t end)
{
    *page = tam_bitmap_find(bitmap, true, *page, end);
    return tam_bitmap_find(bitmap, false, *page, end);
}

// Runs its body with [page, run_end) as each run of set bits in [from, end).
#define TAM_FOR_EACH_RUN(bitmap, page, run_end, from, end)                                         \
    for (size_t(page) = (from), (run_end);                                                         \
         ((run_end) = tam_bitmap_next_run(bitmap, &(page), end)) > (page); (page) = (run_end))

// Gives the bits of [page, end) this value, and returns how many that changed.
TAM_INLINE size_t tam_bitmap_fill(enum tam_bitmap bitmap, bool value, size_t page, size_t end)
{
    size_t changed = 0;
    while (page < end) {
        size_t bits = tam_min(end - page, 64 - page % 64);
        uint64_t *word = tam_bitmap_word(bitmap, page);
        uint64_t old = __atomic_load_n(word, __ATOMIC_RELAXED);
        uint64_t flips = (value ? ~old : old) & UINT64_MAX >> (64 - bits) << page % 64;
        __atomic_store_n(word, old ^ flips, __ATOMIC_RELAXED);
        changed += flips ? (size_t)__builtin_popcountll(flips) : 0;
        page += bits;
    }
    return changed;
}
