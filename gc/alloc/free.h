// Freeing by hand. No lock may be held.
#pragma once

#include "gc/alloc/allocate.h"

// Says what is wrong with a pointer that was passed to `call` as the start of an object.
TAM_COLD void tam_complain_of_pointer(const char *call, const void *pointer);

// Whether an object starts exactly at the pointer. If not, says so.
TAM_INLINE bool tam_check_passed_to(const char *call, const void *pointer)
{
    if (tam_likely((uintptr_t)pointer - tam_space.base < tam_space.bytes &&
                   (uintptr_t)pointer % TAM_GRANULE == 0 &&
                   tam_state_is_object(tam_state_load(pointer))))
        return true;
    tam_complain_of_pointer(call, pointer);
    return false;
}

void tam_free_slowly(void *begin);

// `begin` is the start of an object.
TAM_INLINE void tam_free(void *begin)
{
    // Later loads tend to wait for these stores' addresses, so the way to them is kept short.
    struct tam_page *page = &tam_space.pages[tam_page_of(begin)];
    struct tam_cache *cache = tam_cache_for_speed();
    struct tam_bin *bins = cache->built_in_bins;
    size_t bin = page->bin;
    if (tam_unlikely(!bins || !bin || bins[bin].bytes >= TAM_BIN_BYTES)) {
        tam_free_slowly(begin);
        return;
    }
    struct tam_object object = {begin, tam_classes[page->size_class].cell_bytes, page,
                                tam_state_load(begin)};
    tam_cache_count_freed(cache, object);
    tam_bin_give(&bins[bin], object);
}
