#include <gc/tamis_pool.h>

#include "gc/heap/pool.h"
#include "gc/os/message.h"

#include <errno.h>

void *tamis_pool_alloc(size_t bytes)
{
    return tamis_pool_alloc_aligned(TAM_POOL_ALIGNMENT, bytes);
}

void *tamis_pool_alloc_aligned(size_t alignment, size_t bytes)
{
    if (__builtin_popcountll(alignment) != 1) {
        errno = EINVAL;
        return NULL;
    }
    void *block = tam_pool_alloc(TAM_POOL_SCANNED, bytes, alignment);
    if (!block)
        errno = ENOMEM;
    return block;
}

void tamis_pool_free(void *block)
{
    if (!block)
        return;
    if (tam_pool_size(block) == 0)
        tam_fatal("tamis_pool_free(%p): not the start of a pool block, or freed already", block);
    tam_pool_free(block);
}

size_t tamis_pool_size(const void *block)
{
    return tam_pool_size(block);
}

size_t tamis_pool_used_bytes(void)
{
    return tam_pool_used_bytes(TAM_POOL_SCANNED) + tam_pool_used_bytes(TAM_POOL_UNSCANNED);
}
