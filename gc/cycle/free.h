// Freeing by hand. No lock may be held.
#pragma once

#include "gc/cycle/allocate.h"

// Says what is wrong with a pointer that was passed to `call` as the start of an object.
TAM_COLD void tam_complain_of_pointer(const char *call, const void *pointer);

// The object that starts exactly at the pointer. If there is none, says so.
TAM_INLINE struct tam_object tam_object_passed_to(const char *call, const void *pointer)
{
    if (tam_likely(tam_space_contains(pointer) && (uintptr_t)pointer % TAM_GRANULE == 0 &&
                   tam_state_is_object(tam_state_load(pointer))))
        return tam_object_starting_at(pointer);
    tam_complain_of_pointer(call, pointer);
    return (struct tam_object){0};
}

void tam_free_slowly(void *begin);
void tam_free_trim(struct tamis_run *run, size_t cell_bytes);

TAM_INLINE void tam_free_into(struct tamis_run *run, struct tam_object object)
{
    tam_my_cache->freed_bytes += object.bytes;
    if (tam_unlikely(tam_run_give(run, object, tam_kinds[object.block->kind].cleared)))
        tam_free_trim(run, object.bytes);
}

TAM_INLINE void tam_free(struct tam_object object)
{
    tam_count_pinned(-(ptrdiff_t)object.bytes * tam_state_is_pinned(object.state));
    const struct tam_page *block = object.block;
    struct tamis_run *run = tam_block_is_large(block) || block->watched
                                ? NULL
                                : tam_cache_run(tam_my_cache, block->kind, block->size_class);
    if (tam_likely(run))
        tam_free_into(run, object);
    else
        tam_free_slowly(object.begin);
}
