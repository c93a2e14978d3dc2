// Which offsets into an object count as pointing to it, when stored in the heap or static data.
#pragma once

#include "gc/mark/marker.h"

#include <gc/gc.h>

enum { TAM_MAX_DISPLACEMENT = 4095 };

// A bit per offset.
extern TAM_HIDDEN uint64_t tam_displacements[(TAM_MAX_DISPLACEMENT + 1) / 64];

void tam_displacement_register(size_t offset);

TAM_INLINE bool tam_reach_is_total(enum tam_reach reach)
{
    return reach == TAM_REACH_ANYWHERE || GC_all_interior_pointers;
}

TAM_INLINE bool tam_displacement_counts(size_t offset, enum tam_reach reach)
{
    return tam_reach_is_total(reach) ||
           (offset <= TAM_MAX_DISPLACEMENT && tam_displacements[offset / 64] >> offset % 64 & 1);
}

// The object that a word keeps alive, if any.
TAM_INLINE struct tam_object tam_object_kept_by(uintptr_t word, enum tam_reach reach)
{
    struct tam_object object = tam_object_at((const void *)word);
    if (object.begin && !tam_displacement_counts(word - (uintptr_t)object.begin, reach))
        object.begin = NULL;
    return object;
}
