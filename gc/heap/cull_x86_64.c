#include "gc/heap/cull_loop.h"

#include "gc/heap/sizes_avx512_x86_64.h"

enum { VECTORS = TAM_PAGE_GRANULES / sizeof(__m512i) };

TAM_WITH_AVX512 TAM_INLINE __m512i sums_of(__m512i bytes)
{
    return _mm512_sad_epu8(bytes, _mm512_setzero_si512());
}

// Takes no branch on what a page with survivors holds.
TAM_WITH_AVX512 static struct tam_remains cull_with_avx512(size_t page)
{
    const size_t first = page * TAM_PAGE_GRANULES;
    __m512i *states = (__m512i *)(tam_space.states + first);
    const __m512i colour = _mm512_set1_epi8((char)tam_space.colour);
    __m512i left[VECTORS];
    size_t starts = 0, last = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < VECTORS; i++) {
        const uint64_t kept = _mm512_test_epi8_mask(states[i], colour);
        states[i] = left[i] = _mm512_maskz_mov_epi8(kept, states[i]);
        starts += (size_t)__builtin_popcountll(kept);
        last = tam_max(last, (64 * i + 63 - (size_t)__builtin_clzll(kept | 1)) & -(size_t) !!kept);
    }
    if (!starts)
        return (struct tam_remains){0};

    __m512i sums = _mm512_setzero_si512(), highs = sums, most = sums;
#pragma GCC unroll 4
    for (size_t i = 0; i < VECTORS; i++) {
        struct tam_sizes sizes = tam_sizes_of(left[i], first + 64 * i);
        sums = _mm512_add_epi64(sums, sums_of(sizes.low));
        highs = _mm512_add_epi8(highs, sizes.high);
        // Only a binned cell's state becomes greater than all others.
        most = _mm512_max_epu8(
            most, _mm512_xor_si512(left[i],
                                   _mm512_set1_epi8((char)(TAM_STATE_BINNED ^ ~TAM_LENGTH_MASK))));
    }
    sums = _mm512_add_epi64(sums, _mm512_slli_epi64(sums_of(highs), 8));
    return (struct tam_remains){
        .live = (uint16_t)_mm512_reduce_add_epi64(sums),
        .starts = (uint16_t)starts,
        .end = (uint16_t)(last + tam_mixed_cell_granules(first + last)),
        .has_binned = _mm512_cmpge_epu8_mask(most, _mm512_set1_epi8(~TAM_LENGTH_MASK))};
}

static TAM_NOINLINE struct tam_remains cull_with_sse2(size_t page)
{
    return tam_cull_loop(page, true);
}

struct tam_remains tam_cull(size_t page)
{
    return tam_has_avx512() ? cull_with_avx512(page) : cull_with_sse2(page);
}
