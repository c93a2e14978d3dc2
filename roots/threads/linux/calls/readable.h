// Reading the interrupted thread's own code and arguments, which nothing unmaps meanwhile.
#pragma once

#include "roots/stacks/peek.h"

// Unlike tam_peek it needs no alignment, and never opens a file while the program is running.
TAM_INLINE bool tam_read_if_readable(void *to, uintptr_t from, size_t bytes)
{
    if (tam_readable_bytes((const void *)from, bytes) < bytes)
        return false;
    // Not memcpy, which a sanitizer would intercept.
    for (size_t i = 0; i < bytes; i++)
        ((char *)to)[i] = ((const volatile char *)from)[i];
    return true;
}
