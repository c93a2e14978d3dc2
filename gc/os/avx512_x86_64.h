// For functions that use AVX-512, which are called only where tam_has_avx512 says so.
#pragma once

#include "gc/os/base.h"

#include <immintrin.h>

#define TAM_WITH_AVX512 __attribute__((target("avx512bw,avx512vbmi,avx512vbmi2,bmi2,popcnt")))

// Only with the instructions of the second generation: the first processors with AVX-512 slow the
// whole core down for it.
TAM_INLINE bool tam_has_avx512(void)
{
    return __builtin_cpu_supports("avx512vbmi2");
}
