// Sixteen bytes at a time, for reading the heap's side tables.
#pragma once

#include "gc/os/base.h"

typedef uint8_t tam_bytes16 __attribute__((vector_size(16), aligned(1), may_alias));
// GCC for AArch64 crashes on a parameter whose type is unaligned.
typedef uint8_t tam_bytes16_argument __attribute__((vector_size(16)));

// Each processor's header defines the two operations that generic vectors lack:
//   tam_bytes16_mask(v)  a bit for each byte, of a vector whose bytes are all 0 or 0xff
//   tam_bytes16_sum(v)   the sum of the bytes
#ifdef __x86_64__
#include "gc/os/bytes16_x86_64.h"
#else
#include "gc/os/bytes16_aarch64.h"
#endif

// A bit for each byte that is not zero.
TAM_INLINE unsigned tam_bytes16_nonzero(tam_bytes16_argument bytes)
{
    return tam_bytes16_mask((tam_bytes16)(bytes == 0)) ^ 0xffff;
}

// A bit for each of 64 bytes that has any of these bits set.
TAM_INLINE uint64_t tam_bytes64_having(const uint8_t *bytes, uint8_t bits)
{
    uint64_t lacking = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 64; i += 16) {
        tam_bytes16 kept = *(const tam_bytes16 *)(bytes + i) & bits;
        lacking |= (uint64_t)tam_bytes16_mask((tam_bytes16)(kept == 0)) << i;
    }
    return ~lacking;
}
