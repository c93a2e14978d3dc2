// Address space for the heap and its tables, which grow in place.
//
// The write watch can be asked only about one reservation at a time, and only if that was made with
// it. So such memory is reserved in aligned arenas, which are never released.
#pragma once

#include "gc/os/memory.h"

#define TAM_ARENA_BYTES (32 * TAM_MIB)

enum tam_arena { TAM_NO_ARENA, TAM_PLAIN_ARENA, TAM_WATCHED_ARENA };

enum tam_arena tam_arena_at(const void *address);

// How many of these bytes come before the next arena's place.
TAM_INLINE size_t tam_arena_part(const char *begin, size_t bytes)
{
    return tam_min(bytes, TAM_ARENA_BYTES - (uintptr_t)begin % TAM_ARENA_BYTES);
}

// Reserves the arena around the address, unless that has been done. Returns 0 or an error number.
int tam_arena_open(const void *address, enum tam_map_use use);

// Whether the heap has more arenas than this system can watch. Only Wine has such a limit.
bool tam_heap_has_outgrown_watch(void);
