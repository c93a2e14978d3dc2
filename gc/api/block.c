// Block attributes, and resizing slices.
#include "gc/alloc/attributes.h"
#include "gc/alloc/free.h"
#include "gc/alloc/resize.h"
#include "gc/heap/cards.h"
#include "gc/mark/dirty.h"

#include <errno.h>
#include <string.h>

enum { UNTYPED = TAMIS_SCANNED | TAMIS_COLLECTABLE };

int tamis_block_of(const void *pointer, struct tamis_block *block)
{
    struct tam_object object = tam_object_at(pointer);
    if (!object.begin)
        return 0;
    *block = (struct tamis_block){object.begin, tam_capacity(object), tam_attributes_of(object)};
    return 1;
}

int tamis_set_attributes(void *pointer, unsigned attributes)
{
    void *begin = tam_object_at(pointer).begin;
    if (!begin || attributes & ~(unsigned)(UNTYPED | TAMIS_TYPED))
        return EINVAL;
    return tam_attributes_set(begin, attributes | (attributes & TAMIS_TYPED ? TAMIS_SCANNED : 0))
               ? 0
               : EINVAL;
}

static void *refuse(void)
{
    errno = EINVAL;
    return NULL;
}

static void *copy_slice(struct tam_object object, const char *slice, size_t kept, size_t bytes,
                        unsigned attributes)
{
    if (object.begin)
        return tam_resize_by_copy(object, (size_t)(slice - object.begin), kept, bytes);
    return tam_try_allocate(&(struct tam_request){.bytes = bytes,
                                                  .kind = tam_attributes_kind(attributes),
                                                  .prefix = slice,
                                                  .prefix_bytes = kept});
}

// `more` is copied before the old block, which it may be in, is freed.
static void *resize(char *slice, size_t bytes, size_t new_bytes, const void *more,
                    unsigned attributes)
{
    struct tam_object object = tam_object_at(slice);
    // Without padding, the end of one block is the start of the next.
    if (object.begin == slice && !bytes && !tam_padding) {
        attributes |= object.begin ? tam_attributes_of(object) & TAMIS_SCANNED : 0;
        object = (struct tam_object){0};
    }
    bool valid = object.begin ? bytes <= (size_t)(object.begin + object.bytes - slice)
                              : (slice || !bytes) && !(attributes & ~(unsigned)UNTYPED);
    if (!valid)
        return refuse();
    bool owns = slice && slice == object.begin;
    size_t kept = tam_min(bytes, new_bytes);
    size_t roomy =
        more && new_bytes < SIZE_MAX / 2 ? tam_max(new_bytes, bytes + bytes / 2) : new_bytes;
    bool in_place = owns && (more ? new_bytes <= tam_capacity(object) ||
                                        tam_resize_in_place(object, object.bytes, roomy)
                                  : tam_resize_in_place(object, kept, new_bytes));
    char *result = in_place ? slice : copy_slice(object, slice, kept, roomy, attributes);
    if (!result && roomy > new_bytes)
        result = copy_slice(object, slice, kept, new_bytes, attributes);
    if (!result)
        result = tam_out_of_memory_copying(new_bytes, slice, kept);
    if (!result)
        return NULL;
    if (more) {
        memmove(result + bytes, more, new_bytes - bytes);
        if (tam_barrier != TAM_BARRIER_ABSENT && new_bytes > bytes && tam_space_contains(result))
            tam_cards_set(tam_page_of(result + bytes), tam_page_of(result + new_bytes - 1) + 1);
        GC_reachable_here(more);
    }
    if (!in_place && owns && tam_state_is_uncollectable(object.state))
        tam_free(object.begin);
    return result;
}

void *tamis_resize(void *slice, size_t bytes, size_t new_bytes, unsigned attributes)
{
    return resize(slice, bytes, new_bytes, NULL, attributes);
}

void *tamis_append(void *slice, size_t bytes, const void *more, size_t more_bytes,
                   unsigned attributes)
{
    size_t total;
    if (__builtin_add_overflow(bytes, more_bytes, &total))
        return tam_out_of_memory(SIZE_MAX);
    return more || !more_bytes ? resize(slice, bytes, total, more ? more : "", attributes)
                               : refuse();
}
