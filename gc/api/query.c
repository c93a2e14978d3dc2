// Questions about one pointer. None takes a lock.
#include "gc/alloc/attributes.h"
#include "gc/alloc/cache.h"

#include <gc/gc_inline.h>

void *GC_base(void *pointer)
{
    return tam_object_base(pointer);
}

int GC_is_heap_ptr(const void *pointer)
{
    return tam_space_contains(pointer) &&
           tam_space.pages[tam_page_of(pointer)].use != TAM_PAGE_UNUSED;
}

size_t GC_size(const void *pointer)
{
    return tam_object_at(pointer).bytes;
}

int GC_get_kind_and_size(const void *pointer, size_t *bytes)
{
    struct tam_object object = tam_object_at(pointer);
    if (bytes)
        *bytes = object.bytes;
    return object.begin ? (int)tam_object_kind(object) : -1;
}

size_t GC_get_size_map_at(int bytes)
{
    if (bytes < 0 || (size_t)bytes + tam_padding > TAM_MAX_CELL)
        return SIZE_MAX;
    return tam_class_bytes(tam_class_for((size_t)bytes + tam_padding));
}

int GC_get_dont_add_byte_at_end(void)
{
    return 0;
}
