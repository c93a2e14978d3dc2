#include "gc/os/slab.h"

#include "gc/os/memory.h"

#include <string.h>

#define CHUNK_BYTES (64 * TAM_KIB)

void *tam_slab_take(struct tam_slab *slab)
{
    void *record = slab->recycled;
    if (record) {
        slab->recycled = *(void **)record;
        return memset(record, 0, slab->size);
    }
    size_t stride = tam_align_up(slab->size, 16);
    if ((size_t)(slab->end - slab->next) < stride) {
        size_t bytes = tam_max(CHUNK_BYTES, stride);
        char *chunk = tam_os_map(bytes);
        if (!chunk)
            return NULL;
        slab->next = chunk;
        slab->end = chunk + bytes;
    }
    record = slab->next;
    slab->next += stride;
    return record;
}

void tam_slab_give(struct tam_slab *slab, void *record)
{
    *(void **)record = slab->recycled;
    slab->recycled = record;
}
