#include "gc/os/windows/arenas.h"

#include "gc/os/windows/api.h"

#include <errno.h>

#define ADDRESS_LIMIT ((uintptr_t)1 << 47)

// Wine write-protects each watched page until it is written, whether or not anyone asks. So each
// may take one of the 65,530 mappings that Linux allows, and a write that needs one more never
// completes. These arenas can take 24,576, which leaves enough for stacks or a second Tamis.
enum { MOST_WATCHED_BY_WINE = 3 };

enum { SORT_BITS = 2, SORTS_PER_BYTE = 8 / SORT_BITS };

// All atomic.
static uint8_t *sorts; // An enum tam_arena for each place where one could be.
static size_t heap_arenas;

enum tam_arena tam_arena_at(const void *address)
{
    const uint8_t *table = __atomic_load_n(&sorts, __ATOMIC_ACQUIRE);
    if (!table || (uintptr_t)address >= ADDRESS_LIMIT)
        return TAM_NO_ARENA;
    size_t number = (uintptr_t)address / TAM_ARENA_BYTES;
    uint8_t byte = __atomic_load_n(&table[number / SORTS_PER_BYTE], __ATOMIC_RELAXED);
    return byte >> number % SORTS_PER_BYTE * SORT_BITS & ((1 << SORT_BITS) - 1);
}

// NULL if memory is exhausted.
static uint8_t *open_table(void)
{
    const size_t bytes = ADDRESS_LIMIT / TAM_ARENA_BYTES / SORTS_PER_BYTE;
    uint8_t *table = __atomic_load_n(&sorts, __ATOMIC_ACQUIRE);
    uint8_t *mapped = table ? NULL : tam_os_map(bytes);
    if (!mapped)
        return table;
    if (__atomic_compare_exchange_n(&sorts, &table, mapped, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return mapped;
    tam_os_unmap(mapped, bytes);
    return table;
}

static size_t most_watched(void)
{
    return tam_host_is_wine() ? MOST_WATCHED_BY_WINE : SIZE_MAX;
}

bool tam_heap_has_outgrown_watch(void)
{
    return __atomic_load_n(&heap_arenas, __ATOMIC_RELAXED) > most_watched();
}

int tam_arena_open(const void *address, enum tam_map_use use)
{
    if (tam_arena_at(address) != TAM_NO_ARENA)
        return 0;
    uint8_t *table = open_table();
    if (!table)
        return ENOMEM;
    size_t number = (uintptr_t)address / TAM_ARENA_BYTES;
    bool is_heap = use != TAM_MAP_TABLE;
    // Only the holder of the heap lock adds to the count.
    bool watches = is_heap && __atomic_load_n(&heap_arenas, __ATOMIC_RELAXED) < most_watched();
    if (!VirtualAlloc((void *)(number * TAM_ARENA_BYTES), TAM_ARENA_BYTES,
                      MEM_RESERVE | (watches ? MEM_WRITE_WATCH : 0), PAGE_READWRITE))
        return tam_mapping_error();
    __atomic_fetch_add(&heap_arenas, is_heap, __ATOMIC_RELAXED);
    enum tam_arena sort = watches ? TAM_WATCHED_ARENA : TAM_PLAIN_ARENA;
    __atomic_fetch_or(&table[number / SORTS_PER_BYTE], sort << number % SORTS_PER_BYTE * SORT_BITS,
                      __ATOMIC_RELAXED);
    return 0;
}
