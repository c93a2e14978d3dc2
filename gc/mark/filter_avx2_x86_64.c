#include "gc/mark/claim.h"
#include "gc/mark/filter_loop.h"
#include "gc/mark/filter_x86_64.h"

#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2,popcnt")))

// Two of these cover any short object.
enum { GRANULES_AT_ONCE = 8 };
// Each granule is asked for this long before it is read: see TAM_FEED_FOR_AVX2.
enum { GRANULES_AHEAD = 64 };

// For each set of the four lanes, the order of half words that brings those lanes to the front.
static const uint32_t packings[16][8] __attribute__((aligned(32))) = {
    [0x1] = {0, 1},
    [0x2] = {2, 3},
    [0x3] = {0, 1, 2, 3},
    [0x4] = {4, 5},
    [0x5] = {0, 1, 4, 5},
    [0x6] = {2, 3, 4, 5},
    [0x7] = {0, 1, 2, 3, 4, 5},
    [0x8] = {6, 7},
    [0x9] = {0, 1, 6, 7},
    [0xa] = {2, 3, 6, 7},
    [0xb] = {0, 1, 2, 3, 6, 7},
    [0xc] = {4, 5, 6, 7},
    [0xd] = {0, 1, 4, 5, 6, 7},
    [0xe] = {2, 3, 4, 5, 6, 7},
    [0xf] = {0, 1, 2, 3, 4, 5, 6, 7},
};

// Stores those of the offsets that are in the heap, and returns the end of them.
WITH_AVX2 TAM_INLINE uintptr_t *pack(uintptr_t *found, tam_lanes offsets, size_t bytes)
{
    // A lane's sign is set if its offset is neither negative nor past the heap.
    unsigned inside = (unsigned)_mm256_movemask_pd((__m256d)(~offsets & (offsets - bytes)));
    *(tam_lanes *)found = (tam_lanes)_mm256_permutevar8x32_epi32(
        (__m256i)offsets, *(const __m256i *)packings[inside]);
    return found + __builtin_popcount(inside);
}

WITH_AVX2 TAM_INLINE size_t filter_lanes(uintptr_t *found, size_t count, const tam_word *word,
                                         uintptr_t base, size_t bytes)
{
    return (size_t)(pack(found + count, *(const tam_lanes *)word - base, bytes) - found);
}

WITH_AVX2 size_t tam_filter_words_with_avx2(uintptr_t *found, const tam_word *word,
                                            const tam_word *end)
{
    // In up to this many words, looking for groups to pass over costs more than it saves.
    enum { FEW_WORDS = 128 };
    if (end - word < TAM_LANES || end - word > FEW_WORDS)
        return tam_filter_groups(found, word, end, filter_lanes);
    const uintptr_t base = tam_space.base;
    const size_t bytes = __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE);
    size_t count = 0;
    for (; end - word > TAM_LANES; word += TAM_LANES)
        count = filter_lanes(found, count, word, base, bytes);
    return filter_lanes(found, count, end - TAM_LANES, base, bytes); // May overlap the one before.
}

// Stores the address of each granule of the objects, and returns how many.
WITH_AVX2 TAM_INLINE size_t list_granules(uintptr_t *granules, const tam_grey *greys,
                                          size_t objects)
{
    const tam_lanes first = (tam_lanes){0, 1, 2, 3} * TAM_GRANULE + tam_space.base;
    uintptr_t *end = granules;
    for (size_t i = 0; i < objects; i++) {
        const tam_lanes addresses = first + tam_grey_granule(greys[i]) * TAM_GRANULE;
        const size_t length = tam_grey_shape(greys[i]);
        ((tam_lanes *)end)[0] = addresses;
        ((tam_lanes *)end)[1] = addresses + 4 * TAM_GRANULE;
        if (tam_unlikely(length > GRANULES_AT_ONCE)) {
            ((tam_lanes *)end)[2] = addresses + 8 * TAM_GRANULE;
            ((tam_lanes *)end)[3] = addresses + 12 * TAM_GRANULE;
        }
        end += length;
    }
    return (size_t)(end - granules);
}

WITH_AVX2 TAM_INLINE uintptr_t *filter_pair(uintptr_t *found, const uintptr_t *granules,
                                            uintptr_t base, size_t bytes)
{
    const __m128i *low = (const __m128i *)granules[0], *high = (const __m128i *)granules[1];
    return pack(found, (tam_lanes)_mm256_loadu2_m128i(high, low) - base, bytes);
}

// One loop over all the granules does not have to guess where each object ends.
WITH_AVX2 size_t tam_filter_objects_with_avx2(uintptr_t *found, const tam_grey *greys,
                                              size_t objects)
{
    static const __m128i no_pointers;
    tam_assert(objects <= TAM_BATCH);
    uintptr_t granules[TAM_BATCH * 2 * GRANULES_AT_ONCE];
    const size_t listed = list_granules(granules, greys, objects);
    granules[listed] = (uintptr_t)&no_pointers; // To make up the last pair.

    const uintptr_t base = tam_space.base;
    const size_t bytes = __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE);
    uintptr_t *end = found;
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + GRANULES_AHEAD < listed; i += 2) {
        __builtin_prefetch((const void *)granules[i + GRANULES_AHEAD]);
        __builtin_prefetch((const void *)granules[i + GRANULES_AHEAD + 1]);
        end = filter_pair(end, granules + i, base, bytes);
    }
#pragma GCC unroll 2
    for (; i < listed; i += 2)
        end = filter_pair(end, granules + i, base, bytes);
    return (size_t)(end - found);
}
