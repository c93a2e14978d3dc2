// Part of gc/os/bytes16.h.
#pragma once

#include <emmintrin.h>

TAM_INLINE unsigned tam_bytes16_mask(tam_bytes16_argument bytes)
{
    return (unsigned)_mm_movemask_epi8((__m128i)bytes);
}

TAM_INLINE size_t tam_bytes16_sum(tam_bytes16_argument bytes)
{
    __m128i halves = _mm_sad_epu8((__m128i)bytes, _mm_setzero_si128());
    return (size_t)(halves[0] + halves[1]);
}
