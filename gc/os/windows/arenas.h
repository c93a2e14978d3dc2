// Address space for what is mapped at chosen addresses: the heap and its tables.
//
// The write watch can be asked only about one reservation at a time, and only if that was made with
// it. So such memory is reserved in large aligned arenas, which are never released.
#pragma once

#include "gc/os/base.h"

#define TAM_ARENA_BYTES (256 * TAM_MIB)

enum tam_arena { TAM_NO_ARENA, TAM_PLAIN_ARENA, TAM_WATCHED_ARENA };

enum tam_arena tam_arena_at(const void *address);

// How many of these bytes come before the next arena's place.
TAM_INLINE size_t tam_arena_part(const char *begin, size_t bytes)
{
    return tam_min(bytes, TAM_ARENA_BYTES - (uintptr_t)begin % TAM_ARENA_BYTES);
}

// The first address from this one on that is not set aside for the collector, in an arena or not.
char *tam_os_skip_own_memory(char *address);
