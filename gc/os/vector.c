#include "gc/os/vector.h"

#include "gc/os/memory.h"

typedef void *__attribute__((may_alias)) any_pointer;

// Below this, giving memory back costs more in system calls and faults than it saves.
#define KEPT_BYTES (256 * TAM_KIB)

bool tam_vector_grow(void *items_field, size_t *mapped_bytes, size_t needed_bytes)
{
    any_pointer *items = items_field;
    size_t bytes = tam_align_up(tam_max(needed_bytes, 2 * *mapped_bytes), tam_os_page_size());
    void *grown = *items ? tam_os_remap(*items, *mapped_bytes, bytes) : tam_os_map(bytes);
    if (!grown)
        return false;
    *items = grown;
    *mapped_bytes = bytes;
    return true;
}

void tam_vector_shrink(void *items, size_t *mapped_bytes, size_t used_bytes)
{
    size_t bytes = tam_align_up(tam_max(4 * used_bytes, KEPT_BYTES), tam_os_page_size());
    if (2 * bytes > *mapped_bytes)
        return;
    tam_os_unmap((char *)items + bytes, *mapped_bytes - bytes);
    *mapped_bytes = bytes;
}

void tam_vector_unmap(void *items_field, size_t *mapped_bytes)
{
    any_pointer *items = items_field;
    if (*items)
        tam_os_unmap(*items, *mapped_bytes);
    *items = NULL;
    *mapped_bytes = 0;
}
