#include "gc/heap/space.h"

#include "gc/os/memory.h"
#include "gc/os/system.h"

#include <errno.h>
#include <gc/gc_mark.h>

#define CHUNK_BYTES ((size_t)TAM_CHUNK_PAGES * TAM_PAGE)

// A huge page is paid for in full at the first touch, so a short program should meet none.
#define SMALL_PAGED_HEAP (16 * TAM_MIB)
#define SMALL_PAGED_STATES (2 * TAM_MIB)

struct tam_space tam_space = {.colour = TAM_COLOUR_A};

void *GC_least_plausible_heap_addr = (void *)UINTPTR_MAX;
void *GC_greatest_plausible_heap_addr;

// Tried in order. The first lies between AddressSanitizer's shadow and the program; the others
// are for kernels and tools with a smaller address space. Each is a run of aligned windows.
static const struct {
    uintptr_t lowest;
    unsigned window_bits;
    unsigned windows;
} regions[] = {
    {(uintptr_t)0x20 << 40, 42, 12},
    {(uintptr_t)0x2 << 36, 37, 2},
    {(uintptr_t)0x1 << 35, 35, 2},
};

enum { STATES, PAGES, CHUNKS, TABLES };

static struct table {
    char *begin;
    size_t mapped;
} tables[TABLES];

static int extend_table(struct table *table, size_t bytes)
{
    bytes = tam_align_up(bytes, tam_os_page_size());
    if (bytes <= table->mapped)
        return 0;
    int error = tam_os_map_at(table->begin + table->mapped, bytes - table->mapped, false);
    if (!error)
        table->mapped = bytes;
    return error;
}

static void prefer_huge_pages(char *area, size_t from, size_t to)
{
    if (from < to)
        tam_os_prefer_huge_pages(area + from, to - from);
}

// Maps [from, to) of the heap, and the tables up to there.
static int map_stretch(size_t from, size_t to)
{
    char *heap = (char *)tam_space.base;
    int error = tam_os_map_at(heap + from, to - from, tam_space.executable);
    if (error)
        return error;
    size_t states_before = tables[STATES].mapped;
    if (extend_table(&tables[STATES], to / TAM_GRANULE) ||
        extend_table(&tables[PAGES], to / TAM_PAGE * sizeof(struct tam_page)) ||
        extend_table(&tables[CHUNKS], to / CHUNK_BYTES * sizeof(struct tam_chunk))) {
        tam_os_unmap(heap + from, to - from);
        return ENOMEM;
    }
    prefer_huge_pages(heap, tam_max(from, SMALL_PAGED_HEAP), to);
    prefer_huge_pages(tables[STATES].begin, tam_max(states_before, SMALL_PAGED_STATES),
                      tables[STATES].mapped);
    GC_least_plausible_heap_addr = heap;
    GC_greatest_plausible_heap_addr = heap + to;
    __atomic_store_n(&tam_space.bytes, to, __ATOMIC_RELEASE);
    return 0;
}

// The heap starts in the window's first quarter and may be a quarter long. The tables are in the
// second half.
static void choose_window(size_t region, uint64_t random)
{
    size_t window_bytes = (size_t)1 << regions[region].window_bits;
    uintptr_t window =
        regions[region].lowest + (random >> 48) % regions[region].windows * window_bytes;
    tam_space.window_mask = ~(window_bytes - 1);
    tam_space.capacity = window_bytes / 4;
    tam_space.base = window + tam_align_down(random % tam_space.capacity, CHUNK_BYTES);
    for (size_t i = 0; i < TABLES; i++) {
        if (tables[i].mapped)
            tam_os_unmap(tables[i].begin, tables[i].mapped);
        tables[i] = (struct table){(char *)window + window_bytes / 2 + i * (window_bytes / 8), 0};
    }
    tam_space.states = (uint8_t *)tables[STATES].begin;
    tam_space.pages = (struct tam_page *)tables[PAGES].begin;
    tam_space.chunks = (struct tam_chunk *)tables[CHUNKS].begin;
}

static bool open_window(void)
{
    enum { TRIES_PER_REGION = 4 };
    uint64_t random = tam_now_ns() ^ (uintptr_t)&tam_space;
    for (size_t try = 0; try < TAM_COUNT(regions) * TRIES_PER_REGION; try++) {
        choose_window(try / TRIES_PER_REGION, tam_random(&random));
        if (map_stretch(0, CHUNK_BYTES) == 0)
            return true;
    }
    return false;
}

size_t tam_space_grow(size_t chunks)
{
    if (!tam_space.bytes)
        return open_window() ? 1 : 0;
    size_t bytes = chunks * CHUNK_BYTES;
    // A failure to map at an address may also mean that the kernel has no more room at all, so the
    // steps double and soon reach the end.
    for (size_t gap = 0; tam_space.bytes + gap + bytes <= tam_space.capacity;
         gap = tam_max(2 * gap, CHUNK_BYTES)) {
        size_t from = tam_space.bytes + gap;
        int error = map_stretch(from, from + bytes);
        if (error != EEXIST)
            return error ? 0 : from / TAM_PAGE;
    }
    return 0;
}

void tam_space_use_huge_pages_throughout(void)
{
    tam_os_collapse((void *)tam_space.base, SMALL_PAGED_HEAP);
    tam_os_collapse(tam_space.states, SMALL_PAGED_STATES);
}
