// The sizes of cells, with no branch on which of them are long.
#pragma once

#include "gc/heap/classes.h"
#include "gc/os/avx512_x86_64.h"

// In granules, as two bytes for each state. Zero where no cell starts.
struct tam_sizes {
    __m512i low, high;
};

// `states` are the 64 from granule `first` on.
TAM_WITH_AVX512 TAM_INLINE struct tam_sizes tam_sizes_of(__m512i states, size_t first)
{
    // Twice the place of each granule's class, from that of the first.
    static_assert(TAM_LENGTH_LONG == 15, "the granules to a class");
    static const uint8_t slots[] = {[0 ... 14] = 0,  [15 ... 29] = 2, [30 ... 44] = 4,
                                    [45 ... 59] = 6, [60 ... 74] = 8, [75 ... 89] = 10};
    // Two vectors hold the sizes of the last 64 classes, and those before are not long.
    enum { SKIPPED = TAM_CLASSES - 64 };
    static_assert((int)SKIPPED <= TAM_LENGTH_LONG, "every long class is in the vectors");
    const __m128i classes = _mm_cvtepu8_epi16(_mm_loadl_epi64((const void *)tam_class_at(first)));
    const __m512i sizes = _mm512_permutex2var_epi16(
        _mm512_loadu_si512(tam_class_granules + SKIPPED),
        _mm512_zextsi128_si512(_mm_sub_epi16(classes, _mm_set1_epi16(SKIPPED))),
        _mm512_loadu_si512(tam_class_granules + SKIPPED + 32));
    const __m512i low_bytes = _mm512_loadu_si512(slots + first % TAM_LENGTH_LONG);
    const __m512i high_bytes = _mm512_add_epi8(low_bytes, _mm512_set1_epi8(1));
    const __m512i lengths = _mm512_and_si512(states, _mm512_set1_epi8(TAM_LENGTH_MASK));
    const __mmask64 longs = _mm512_cmpeq_epi8_mask(lengths, _mm512_set1_epi8(TAM_LENGTH_LONG));
    return (struct tam_sizes){_mm512_mask_permutexvar_epi8(lengths, longs, low_bytes, sizes),
                              _mm512_maskz_permutexvar_epi8(longs, high_bytes, sizes)};
}

// That of the one cell at this granule, or 0.
TAM_INLINE size_t tam_mixed_cell_granules(size_t granule)
{
    size_t length = tam_space.states[granule] & TAM_LENGTH_MASK;
    size_t long_length = tam_class_granules[*tam_class_at(granule)];
    return length + ((long_length - length) & -(size_t)(length == TAM_LENGTH_LONG));
}
