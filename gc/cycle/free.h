// Freeing by hand. No lock may be held.
#pragma once

#include "gc/cycle/allocate.h"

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
    // The fast path is for one-page blocks, whose page is the block and whose class gives the size.
    struct tam_page *page = &tam_space.pages[tam_page_of(begin)];
    struct tam_object object = {begin, (size_t)page->size_class * TAM_GRANULE, page,
                                tam_state_load(begin)};
    struct tam_cache *cache = tam_cache_for_speed();
    struct tam_bin *bins = tam_cache_shelf(cache, page->kind).bins;
    if (tam_unlikely(!bins || page->size_class > TAM_CLASS_LAST_EXACT || page->watched ||
                     bins[page->size_class].bytes >= TAM_BIN_BYTES)) {
        tam_free_slowly(begin);
        return;
    }
    struct tam_bin *bin = &bins[page->size_class];
    cache->freed_bytes[tam_state_is_pinned(object.state)] += object.bytes;
    tam_bin_give(bin, object);
}
