// Clearing and copying short stretches of memory. When sizes vary, a loop or a call to libc
// mispredicts a branch nearly every time; these cover a fourfold range of sizes without one.
#pragma once

#include "gc/os/base.h"

#include <string.h>

enum { TAM_SHORT_BYTES = 256 }; // Up to here nothing is called.

// Covers from one to four units with four of them, which overlap as needed.
TAM_INLINE void tam_fill_units(char *to, const char *from, size_t bytes, size_t unit, bool copies)
{
    size_t last = bytes - unit;
    size_t second = tam_min(unit, last);
    const size_t offsets[] = {0, second, last - second, last};
#pragma GCC unroll 4
    for (size_t i = 0; i < TAM_COUNT(offsets); i++) {
        if (copies)
            memcpy(to + offsets[i], from + offsets[i], unit);
        else
            memset(to + offsets[i], 0, unit);
    }
}

// At least 16 bytes.
TAM_INLINE void tam_clear(void *to, size_t bytes)
{
    if (bytes <= TAM_SHORT_BYTES / 4)
        tam_fill_units(to, NULL, bytes, TAM_SHORT_BYTES / 16, false);
    else if (bytes <= TAM_SHORT_BYTES)
        tam_fill_units(to, NULL, bytes, TAM_SHORT_BYTES / 4, false);
    else
        memset(to, 0, bytes);
}

TAM_INLINE void tam_copy(void *to, const void *from, size_t bytes)
{
    if (bytes >= 16 && bytes <= 64)
        tam_fill_units(to, from, bytes, 16, true);
    else if (bytes >= 4 && bytes < 16)
        tam_fill_units(to, from, bytes, 4, true);
    else
        memcpy(to, from, bytes);
}

// Clears memory that is about to go out of use, which the compiler would otherwise not bother to
// do.
TAM_INLINE void tam_wipe(void *to, size_t bytes)
{
    memset(to, 0, bytes);
    __asm__ volatile("" : : "r"(to) : "memory");
}
