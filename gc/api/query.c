// Questions about one pointer. None takes a lock.
#include "gc/alloc/attributes.h"
#include "gc/alloc/cache.h"

void *GC_base(void *pointer)
{
    return tam_object_base(pointer);
}

int GC_is_heap_ptr(const void *pointer)
{
    return tam_space_contains(pointer) &&
           tam_space.pages[tam_page_of(pointer)].size_class != TAM_CLASS_NONE;
}

size_t GC_size(const void *pointer)
{
    return tam_space_contains(pointer) ? tam_block_cell_bytes(tam_block_of(pointer)) : 0;
}

static TAM_COLD int changed_kind(const void *pointer)
{
    struct tam_object object = tam_object_at(pointer);
    return object.begin ? (int)tam_object_kind(object) : -1;
}

int GC_get_kind_and_size(const void *pointer, size_t *bytes)
{
    if (bytes)
        *bytes = GC_size(pointer);
    if (!GC_is_heap_ptr(pointer))
        return -1;
    const struct tam_page *block = tam_block_of(pointer);
    return tam_unlikely(block->mixed) ? changed_kind(pointer) : block->kind;
}

size_t GC_get_size_map_at(int bytes)
{
    if (bytes < 0 || (size_t)bytes + tam_padding > TAM_MAX_CELL)
        return SIZE_MAX;
    return tam_classes[tam_class_for((size_t)bytes + tam_padding)].cell_bytes;
}
