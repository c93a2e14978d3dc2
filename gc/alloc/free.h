// Freeing by hand. No lock may be held, except where noted.
#pragma once

#include "gc/alloc/allocate.h"
#include "gc/alloc/edit.h"

// Says what is wrong with a pointer that was passed to `call` as the start of an object.
TAM_COLD void tam_complain_of_pointer(const char *call, const void *pointer);

// Whether an object starts exactly at the pointer. If not, says so.
TAM_INLINE bool tam_check_passed_to(const char *call, const void *pointer)
{
    if (tam_likely(tam_space_contains(pointer) && (uintptr_t)pointer % TAM_GRANULE == 0 &&
                   tam_state_is_object(tam_state_load(pointer))))
        return true;
    tam_complain_of_pointer(call, pointer);
    return false;
}

void tam_free_slowly(void *begin);

// `begin` is the start of an object.
TAM_INLINE void tam_free(void *begin)
{
    struct tam_cache *cache = tam_cache_for_speed();
    struct tam_page *page = &tam_space.pages[tam_page_of(begin)];
    unsigned state = tam_state_load(begin);
    unsigned size_class = tam_cell_class(tam_granule_of(begin), state);
    struct tam_bin *bin = tam_bin_with_room(cache, page->kind, size_class);
    if (tam_unlikely(!bin || page->notes || size_class == TAM_CLASS_LARGE ||
                     !tam_bins_announce(cache, begin, TAM_EDITS_FREE))) {
        tam_free_slowly(begin);
        return;
    }
    struct tam_object object = {begin, tam_class_bytes(size_class), page, state};
    tam_cache_count_freed(cache, object);
    tam_bin_give(bin, object);
    tam_edit_finish(cache);
}

// Makes an object's memory free, with nothing else done or counted. Needs the heap lock, and
// markers must be careful or idle.
void tam_free_memory(struct tam_object object);

// Once marking is over: frees the objects that had to wait for that. Needs both locks.
void tam_free_deferred(void);
