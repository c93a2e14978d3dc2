#include "gc/heap/holes_loop.h"

#include "gc/heap/sizes_avx512_x86_64.h"

// Each byte's own index.
TAM_WITH_AVX512 TAM_INLINE __m512i places(void)
{
    const long long first = 0x0706050403020100, step = 0x0808080808080808;
    return _mm512_setr_epi64(first, first + step, first + 2 * step, first + 3 * step,
                             first + 4 * step, first + 5 * step, first + 6 * step,
                             first + 7 * step);
}

TAM_WITH_AVX512 TAM_INLINE void store_holes(struct tam_hole *holes, __m128i begins, __m128i ends,
                                            size_t at)
{
    __m512i pairs = _mm512_or_si512(_mm512_cvtepu8_epi32(begins),
                                    _mm512_slli_epi32(_mm512_cvtepu8_epi32(ends), 16));
    _mm512_storeu_si512(holes, _mm512_add_epi16(pairs, _mm512_set1_epi16((short)at)));
}

// As tam_holes_step, with no loop over the cells.
TAM_WITH_AVX512 TAM_INLINE void step_with_avx512(struct tam_listing *listing)
{
    const __m512i states = _mm512_loadu_si512(listing->states + listing->at);
    const uint64_t cells = _mm512_test_epi8_mask(states, states);
    if (!cells)
        return;
    // Any cell but the last ends within the step, so a byte is enough.
    const __m512i lengths = tam_sizes_of(states, listing->first + listing->at).low;
    const size_t last = listing->at + 63 - (size_t)__builtin_clzll(cells);
    tam_holes_end_at(listing, listing->at + (size_t)__builtin_ctzll(cells));
    // Lane n of these is what lies between cell n and the next.
    __m512i begins = _mm512_maskz_compress_epi8(cells, _mm512_add_epi8(places(), lengths));
    __m512i ends = _mm512_maskz_compress_epi8(cells & (cells - 1), places());
    const uint64_t gaps = _mm512_cmplt_epu8_mask(begins, ends);
    begins = _mm512_maskz_compress_epi8(gaps, begins);
    ends = _mm512_maskz_compress_epi8(gaps, ends);
    struct tam_hole *holes = listing->holes + listing->count;
    store_holes(holes, _mm512_castsi512_si128(begins), _mm512_castsi512_si128(ends), listing->at);
    store_holes(holes + 16, _mm512_extracti32x4_epi32(begins, 1),
                _mm512_extracti32x4_epi32(ends, 1), listing->at);
    listing->count += (size_t)__builtin_popcountll(gaps);
    listing->free_from = last + tam_mixed_cell_granules(listing->first + last);
}

TAM_WITH_AVX512 static size_t list_with_avx512(struct tam_hole *holes,
                                               struct tam_hole_search *search, size_t first)
{
    return tam_holes_loop(holes, search, first, step_with_avx512);
}

size_t tam_holes_list(struct tam_hole holes[TAM_MOST_HOLES], struct tam_hole_search *search,
                      size_t first)
{
    return tam_has_avx512() ? list_with_avx512(holes, search, first)
                            : tam_holes_loop(holes, search, first, tam_holes_step);
}
