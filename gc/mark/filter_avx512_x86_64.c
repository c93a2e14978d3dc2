#include "gc/mark/filter_x86_64.h"

#include "gc/os/avx512_x86_64.h"

// A vector is as long as a line of the cache. Every load here is aligned, since one that reaches
// into the next line waits for it even if its mask leaves those lanes out. Such lanes are zero,
// which is no address in the heap.
enum { LANES = 8 };

struct bounds {
    __m512i base;
    __m512i bytes;
};

TAM_WITH_AVX512 TAM_INLINE struct bounds heap_bounds(void)
{
    size_t bytes = __atomic_load_n(&tam_space.bytes, __ATOMIC_ACQUIRE);
    return (struct bounds){_mm512_set1_epi64((long long)tam_space.base),
                           _mm512_set1_epi64((long long)bytes)};
}

TAM_WITH_AVX512 TAM_INLINE size_t filter_lanes(uintptr_t *found, size_t count, __m512i words,
                                               __mmask8 lanes, struct bounds bounds)
{
    __m512i offsets = _mm512_sub_epi64(words, bounds.base);
    __mmask8 inside = _mm512_mask_cmplt_epu64_mask(lanes, offsets, bounds.bytes);
    _mm512_storeu_si512(found + count, _mm512_mask_compress_epi64(offsets, inside, offsets));
    return count + (size_t)__builtin_popcount(inside);
}

// Data segments and buffers have long stretches with no pointer. This passes over whole groups of
// lines up to the first that has one, so it guesses wrong once at most.
TAM_WITH_AVX512 TAM_INLINE const tam_word *pass_barren(const tam_word *word, const tam_word *end,
                                                       size_t lead, struct bounds bounds)
{
    enum { LINES = 4, GROUP = LINES * LANES };
    const tam_word *line = (const tam_word *)tam_align_down((uintptr_t)word, sizeof(__m512i));
    for (; end - line > GROUP; word = line += GROUP) {
        __m512i least = bounds.bytes;
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i += LANES) {
            __builtin_prefetch(line + i + lead);
            least =
                _mm512_min_epu64(least, _mm512_sub_epi64(_mm512_load_epi64(line + i), bounds.base));
        }
        if (_mm512_cmplt_epu64_mask(least, bounds.bytes))
            break;
    }
    return word;
}

TAM_WITH_AVX512 size_t tam_filter_words_with_avx512(uintptr_t *found, const tam_word *word,
                                                    const tam_word *end)
{
    const struct bounds bounds = heap_bounds();
    const size_t lead = tam_filter_lead(word, end);
    if (lead)
        word = pass_barren(word, end, lead, bounds);
    const tam_word *line = (const tam_word *)tam_align_down((uintptr_t)word, sizeof(__m512i));
    unsigned lanes = UINT8_MAX << (word - line) & UINT8_MAX;
    __m512i before = _mm512_setzero_si512();
    size_t count = 0;
    for (; end - line > LANES; line += LANES, lanes = UINT8_MAX) {
        __builtin_prefetch(line + lead);
        __m512i words = _mm512_maskz_load_epi64((__mmask8)lanes, line);
        __mmask8 differing =
            _mm512_cmpneq_epu64_mask(words, _mm512_alignr_epi64(words, before, LANES - 1));
        count = filter_lanes(found, count, words, differing, bounds);
        before = words;
    }
    __mmask8 rest = (__mmask8)_bzhi_u32(lanes, (unsigned)(end - line));
    return filter_lanes(found, count, _mm512_maskz_load_epi64(rest, line), rest, bounds);
}

// Objects of up to a vector take no branch, however their sizes are mixed.
TAM_WITH_AVX512 size_t tam_filter_objects_with_avx512(uintptr_t *found, const tam_grey *greys,
                                                      size_t objects)
{
    const struct bounds bounds = heap_bounds();
    const uintptr_t base = tam_space.base;
    size_t count = 0;
    for (size_t i = 0; i < objects; i++) {
        size_t granule = tam_grey_granule(greys[i]);
        const __m512i *line = (const __m512i *)base + granule / 4;
        unsigned skipped = granule % 4 * 2;
        uint32_t words = _bzhi_u32(UINT32_MAX, 2 * tam_grey_shape(greys[i]));
        do {
            // A vector's worth of words that lie in two lines fall into different lanes.
            unsigned lanes = (words & UINT8_MAX) << skipped;
            const __m512i *second = line + (lanes > UINT8_MAX);
            __m512i both = _mm512_mask_load_epi64(_mm512_maskz_load_epi64((__mmask8)lanes, line),
                                                  (__mmask8)(lanes >> LANES), second);
            count = filter_lanes(found, count, both, UINT8_MAX, bounds);
            line++;
        } while (words >>= LANES);
    }
    return count;
}
