#include "gc/heap/space.h"

#include "gc/heap/huge.h"
#include "gc/heap/tags.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"

#include <errno.h>
#include <gc/gc_mark.h>
#include <limits.h>

struct tam_space tam_space = {.colour = TAM_COLOUR_A};
struct tam_tags tam_tags = {.mask = UINTPTR_MAX};

// Tried in order. The first lies between AddressSanitizer's shadow and the program; the others
// are for kernels and tools with a smaller address space, or for short tagged pointers. Each is a
// run of aligned windows.
static const struct {
    uintptr_t lowest;
    unsigned window_bits;
    unsigned windows;
} regions[] = {
    {(uintptr_t)0x20 << 40, 42, 12},
    {(uintptr_t)0x2 << 36, 37, 2},
    {(uintptr_t)0x1 << 35, 35, 2},
    {(uintptr_t)0x1 << 34, 34, 1},
};

enum { STATES, CLASSES, PAGES, VACANCIES, CARDS, CHUNKS, TABLES };

// Readers of the states look a little way back from any granule, even the first.
#define STATES_MARGIN (64 * TAM_KIB)

// The classes are read a word at a time, even the last.
#define CLASSES_MARGIN sizeof(uint64_t)

// The heap that a huge page of states describes.
#define STATES_AHEAD (TAM_CHUNK_BYTES * TAM_GRANULE)

static struct table {
    char *begin;
    size_t mapped;
} tables[TABLES];

static uint32_t is_growing; // A futex, and only a hint.

// The bytes of a table that describe the heap's first pages.
static size_t table_bytes(size_t table, size_t pages)
{
    const size_t bytes[TABLES] = {
        [STATES] = STATES_MARGIN + pages * TAM_PAGE_GRANULES,
        [CLASSES] = pages * TAM_PAGE_GRANULES / TAM_LENGTH_LONG + 1,
        [PAGES] = pages * sizeof(struct tam_page),
        [VACANCIES] = pages * sizeof(struct tam_vacancy),
        [CARDS] = pages,
        [CHUNKS] = pages / TAM_CHUNK_PAGES * sizeof(struct tam_chunk),
    };
    return bytes[table];
}

static bool extend_table(struct table *table, size_t bytes)
{
    bytes = tam_align_up(bytes, tam_os_page_size());
    if (bytes <= table->mapped)
        return true;
    // With room to spare, as most tables gain only a few bytes for each chunk.
    bytes = tam_align_up(bytes, 64 * TAM_KIB);
    if (tam_os_map_at(table->begin + table->mapped, bytes - table->mapped, TAM_MAP_TABLE))
        return false;
    tam_os_advise_huge_pages(table->begin + table->mapped, bytes - table->mapped, false);
    table->mapped = bytes;
    return true;
}

// Mark procedures pass over words outside these bounds, which a tagged pointer may be.
void tam_space_publish_bounds(void)
{
    GC_least_plausible_heap_addr = (void *)(tam_tags.in_use ? 0 : tam_space.base);
    GC_greatest_plausible_heap_addr =
        (void *)(tam_tags.in_use ? UINTPTR_MAX : tam_space.base + tam_space.bytes);
}

// Maps [from, to) of the heap, and the tables up to there.
static int map_stretch(size_t from, size_t to)
{
    char *heap = (char *)tam_space.base;
    int error = tam_os_map_at(heap + from, to - from,
                              tam_space.executable ? TAM_MAP_EXECUTABLE_HEAP : TAM_MAP_HEAP);
    if (error)
        return error;
    for (size_t i = 0; i < TABLES; i++) {
        // The states of a heap that has grown are filled ahead of it, a huge page at a time.
        size_t ahead = i == STATES && to >= STATES_AHEAD
                           ? STATES_AHEAD + tam_align_up(to, STATES_AHEAD) - to
                           : 0;
        size_t margin = i == CLASSES ? CLASSES_MARGIN : 0;
        if (!extend_table(&tables[i], table_bytes(i, (to + ahead) / TAM_PAGE) + margin)) {
            tam_os_unmap(heap + from, to - from);
            return ENOMEM;
        }
    }
    tam_huge_note_mapped(from / TAM_PAGE, to / TAM_PAGE);
    __atomic_store_n(&tam_space.bytes, to, __ATOMIC_RELEASE);
    tam_space_publish_bounds();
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
    tam_space.base = window + tam_align_down(random % tam_space.capacity, TAM_CHUNK_BYTES);
    for (size_t i = 0; i < TABLES; i++) {
        if (tables[i].mapped)
            tam_os_unmap(tables[i].begin, tables[i].mapped);
        tables[i] = (struct table){(char *)window + window_bytes / 2 + i * (window_bytes / 16), 0};
    }
    // The states themselves start on a huge page.
    tables[STATES].begin += TAM_CHUNK_BYTES - STATES_MARGIN;
    tam_space.states = (uint8_t *)tables[STATES].begin + STATES_MARGIN;
    tam_space.classes = (uint8_t *)tables[CLASSES].begin;
    tam_space.vacancies = (struct tam_vacancy *)tables[VACANCIES].begin;
    tam_space.cards = (uint8_t *)tables[CARDS].begin;
    tam_space.pages = (struct tam_page *)tables[PAGES].begin;
    tam_space.chunks = (struct tam_chunk *)tables[CHUNKS].begin;
}

static bool open_window(void)
{
    enum { TRIES_PER_REGION = 4 };
    if (tam_tags_reach() < regions[TAM_COUNT(regions) - 1].lowest)
        tam_fatal("the pointer mask and shift leave fewer than the 35 bits of address that the "
                  "heap needs");
    uint64_t random = tam_now_ns() ^ (uintptr_t)&tam_space;
    for (size_t try = 0; try < TAM_COUNT(regions) * TRIES_PER_REGION; try++) {
        choose_window(try / TRIES_PER_REGION, tam_random(&random));
        if (tam_space_is_within(tam_tags_reach()) && map_stretch(0, TAM_CHUNK_BYTES) == 0)
            return true;
    }
    return false;
}

size_t tam_space_grow(size_t chunks)
{
    tam_assert_held(&tam_heap_lock);
    if (!tam_space.bytes)
        return open_window() ? 1 : 0;
    size_t bytes = chunks * TAM_CHUNK_BYTES;
    // A failure to map at an address may also mean that the kernel has no more room at all, so the
    // steps double and soon reach the end.
    for (size_t gap = 0; tam_space.bytes + gap + bytes <= tam_space.capacity;
         gap = tam_max(2 * gap, TAM_CHUNK_BYTES)) {
        size_t from = tam_space.bytes + gap;
        __atomic_store_n(&is_growing, true, __ATOMIC_RELAXED);
        int error = map_stretch(from, from + bytes);
        __atomic_store_n(&is_growing, false, __ATOMIC_RELAXED);
        tam_futex_wake(&is_growing, INT_MAX);
        if (error != EEXIST)
            return error ? 0 : from / TAM_PAGE;
    }
    return 0;
}

void tam_space_let_growth_pass(void)
{
    if (__atomic_load_n(&is_growing, __ATOMIC_RELAXED))
        tam_futex_wait(&is_growing, true, TAM_NS_PER_MS);
}

void tam_space_release_tables(size_t page, size_t end)
{
    // A byte of the classes may be shared with a neighbouring page, so one is spared at each end.
    for (size_t i = STATES; i <= VACANCIES; i++) {
        size_t from = tam_align_up(table_bytes(i, page), tam_os_page_size());
        size_t to = tam_align_down(table_bytes(i, end) - (i == CLASSES), tam_os_page_size());
        if (from < to)
            tam_os_release(tables[i].begin + from, to - from);
    }
}
