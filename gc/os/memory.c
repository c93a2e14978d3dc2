#include "gc/os/memory.h"

static size_t mapped_bytes; // Atomic.

void tam_os_count_mapped(size_t bytes)
{
    __atomic_fetch_add(&mapped_bytes, bytes, __ATOMIC_RELAXED);
}

size_t tam_os_mapped_bytes(void)
{
    return __atomic_load_n(&mapped_bytes, __ATOMIC_RELAXED);
}
