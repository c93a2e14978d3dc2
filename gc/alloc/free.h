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

// A thread that has dropped this much tells the ledger.
#define TAM_MOST_UNPOSTED_BYTES (64 * TAM_KIB)

// Within an edit. With no bin, the cell is dropped for a sweep to find.
TAM_INLINE void tam_free_into_cache(struct tam_cache *cache, struct tam_bin *bin,
                                    struct tam_object object)
{
    tam_cache_count_freed(cache, object);
    if (tam_likely(bin)) {
        tam_bin_give(bin, object);
        return;
    }
    tam_cell_drop(object.begin, object.bytes);
    cache->dropped_bytes += object.bytes;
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
    bool has_place = bin || (page->kind < TAM_PLAIN_KINDS && tam_load_relaxed(cache->bins) &&
                             cache->dropped_bytes < TAM_MOST_UNPOSTED_BYTES);
    if (tam_unlikely(!has_place || page->notes || size_class == TAM_CLASS_LARGE ||
                     !tam_bins_announce(cache, begin, TAM_EDITS_FREE))) {
        tam_free_slowly(begin);
        return;
    }
    tam_free_into_cache(cache, bin,
                        (struct tam_object){begin, tam_class_bytes(size_class), page, state});
    tam_edit_finish(cache);
}

// Makes an object's memory free, with nothing else done or counted. Needs the heap lock, and
// markers must be careful or idle.
void tam_free_memory(struct tam_object object);

// Once marking is over: frees the objects that had to wait for that. Needs both locks.
void tam_free_deferred(void);
