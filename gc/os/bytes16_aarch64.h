// Part of gc/os/bytes16.h.
#pragma once

#include <arm_neon.h>

TAM_INLINE unsigned tam_bytes16_mask(tam_bytes16_argument bytes)
{
    const tam_bytes16 weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits = (uint8x16_t)(bytes & weights);
    return vaddv_u8(vget_low_u8(bits)) | (unsigned)vaddv_u8(vget_high_u8(bits)) << 8;
}

TAM_INLINE size_t tam_bytes16_sum(tam_bytes16_argument bytes)
{
    return vaddlvq_u8((uint8x16_t)bytes);
}
