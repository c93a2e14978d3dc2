#include "gc/heap/pool_space.h"

#include "gc/heap/pool_span.h"
#include "gc/os/memory.h"
#include "gc/os/system.h"

#include <errno.h>

// Tried in order. Each lies between the collector's tables and a region of the heap's; the second
// is for kernels and tools with a smaller address space.
static const struct {
    uintptr_t lowest;
    size_t bytes;
} regions[] = {
    {(uintptr_t)0x1c << 40, (size_t)1 << 42},
    {(uintptr_t)0x1c << 32, (size_t)1 << 34},
};

enum {
    MOST_SLOTS = 1 << 20, // A slot is where a chunk can start.
    GRAIN = 64 * 1024,    // Of every mapping, whatever the system's page size.
    SLOTS_PER_GRAIN = GRAIN / (TAM_POOL_SPANS * sizeof(struct tam_pool_span)),
    ROOM_TO_GROW = 16, // A private chunk is followed by addresses for this many times its size.
};

// Comes first in the window, before the spans. Only a few of its pages are ever touched.
struct directory {
    uintptr_t base;
    size_t slots;        // In each half.
    size_t private_used; // Slots, ever: it goes on counting as they are gone round.
    size_t longest;      // The most slots that a private chunk has ever had.
    uint64_t present[MOST_SLOTS / 64];
    uint64_t claimed[MOST_SLOTS / 2 / 64];                     // In the first half.
    uint64_t described[MOST_SLOTS / 2 / SLOTS_PER_GRAIN / 64]; // The spans' table is mapped.
};

#define DIRECTORY_BYTES tam_align_up(sizeof(struct directory), GRAIN)

struct tam_pool_space tam_pool_space;

static struct directory *opened;

static struct directory *known_directory(void)
{
    return __atomic_load_n(&opened, __ATOMIC_ACQUIRE);
}

static bool test_bit(const uint64_t *bits, size_t number)
{
    return __atomic_load_n(&bits[number / 64], __ATOMIC_ACQUIRE) >> number % 64 & 1;
}

// Returns whether it was set before.
static bool put_bit(uint64_t *bits, size_t number, bool value)
{
    uint64_t bit = UINT64_C(1) << number % 64;
    return bit & (value ? __atomic_fetch_or(&bits[number / 64], bit, __ATOMIC_ACQ_REL)
                        : __atomic_fetch_and(&bits[number / 64], ~bit, __ATOMIC_ACQ_REL));
}

// Where huge pages are the default, one variable would cost 2 MiB.
static int map_small_pages(void *address, size_t bytes)
{
    int error = tam_os_map_at(address, bytes, false);
    if (!error)
        tam_os_advise_huge_pages(address, bytes, false);
    return error;
}

// It starts in the region's first sixteenth, and each half is 15/32 of the region less the tables.
static struct directory *map_directory(void)
{
    enum { TRIES_PER_REGION = 4 };
    uint64_t random = tam_now_ns() ^ (uintptr_t)&opened;
    for (size_t try = 0; try < TAM_COUNT(regions) * TRIES_PER_REGION; try++) {
        __auto_type region = regions[try / TRIES_PER_REGION];
        uintptr_t start = region.lowest + tam_align_down(tam_random(&random) % (region.bytes / 16),
                                                         TAM_POOL_CHUNK_BYTES);
        if (map_small_pages((void *)start, DIRECTORY_BYTES))
            continue;
        struct directory *directory = (struct directory *)start;
        size_t tables_bytes = region.bytes / 1024;
        directory->base = start + tables_bytes;
        directory->slots = (region.bytes / 32 * 15 - tables_bytes) / TAM_POOL_CHUNK_BYTES;
        return directory;
    }
    return NULL;
}

// Threads that race here store the same values.
static struct directory *open_directory(void)
{
    if (known_directory())
        return known_directory();
    struct directory *mapped = map_directory();
    struct directory *none = NULL;
    if (mapped && !__atomic_compare_exchange_n(&opened, &none, mapped, false, __ATOMIC_ACQ_REL,
                                               __ATOMIC_ACQUIRE))
        tam_os_unmap(mapped, DIRECTORY_BYTES);
    return known_directory();
}

static struct tam_pool_chunk *chunk_at(const struct directory *directory, size_t slot)
{
    return (struct tam_pool_chunk *)(directory->base + slot * TAM_POOL_CHUNK_BYTES);
}

static size_t slot_of(const struct directory *directory, const void *address)
{
    return ((uintptr_t)address - directory->base) / TAM_POOL_CHUNK_BYTES;
}

static void set_present(struct tam_pool_chunk *chunk, bool is_present)
{
    struct directory *directory = known_directory();
    put_bit(directory->present, slot_of(directory, chunk), is_present);
}

// Before the chunk is present with this size.
static void note_length(size_t mapped_bytes)
{
    size_t *longest = &known_directory()->longest;
    size_t slots = tam_align_up(mapped_bytes, TAM_POOL_CHUNK_BYTES) / TAM_POOL_CHUNK_BYTES;
    size_t before = __atomic_load_n(longest, __ATOMIC_RELAXED);
    while (before < slots && !__atomic_compare_exchange_n(longest, &before, slots, true,
                                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

// The advice comes before the first touch.
static struct tam_pool_chunk *open_chunk(struct tam_pool_chunk *chunk, struct tam_pool_arena *arena,
                                         size_t bytes, size_t block_offset, bool is_huge)
{
    tam_os_advise_huge_pages(chunk, bytes, is_huge);
    chunk->arena = arena;
    chunk->mapped_bytes = bytes;
    chunk->block_offset = block_offset;
    chunk->is_huge = is_huge;
    set_present(chunk, true);
    return chunk;
}

// Returns the lowest free slot of the first half, or one beyond it.
static size_t claim_slot(struct directory *directory)
{
    for (size_t word = 0; word * 64 < directory->slots; word++) {
        for (uint64_t free;
             (free = ~__atomic_load_n(&directory->claimed[word], __ATOMIC_RELAXED));) {
            size_t slot = word * 64 + (size_t)__builtin_ctzll(free);
            if (!put_bit(directory->claimed, slot, true))
                return slot;
        }
    }
    return directory->slots;
}

// Maps the slot's part of the spans' table. Returns 0 or an error number.
static int describe(struct directory *directory, size_t slot)
{
    size_t grain = slot / SLOTS_PER_GRAIN;
    char *spans = (char *)directory + DIRECTORY_BYTES;
    if (!test_bit(directory->described, grain)) {
        int error = map_small_pages(spans + grain * GRAIN, GRAIN);
        if (error)
            return error;
        put_bit(directory->described, grain, true);
    }
    size_t wanted = (slot + 1) * TAM_POOL_CHUNK_BYTES;
    size_t bytes = __atomic_load_n(&tam_pool_space.bytes, __ATOMIC_ACQUIRE);
    if (!bytes) {
        __atomic_store_n(&tam_pool_space.base, directory->base, __ATOMIC_RELAXED);
        __atomic_store_n(&tam_pool_space.spans, (struct tam_pool_span *)spans, __ATOMIC_RELAXED);
    }
    while (bytes < wanted && !__atomic_compare_exchange_n(&tam_pool_space.bytes, &bytes, wanted,
                                                          true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return 0;
}

struct tam_pool_chunk *tam_pool_map_shared(struct tam_pool_arena *arena, bool is_huge)
{
    struct directory *directory = open_directory();
    for (size_t slot; directory && (slot = claim_slot(directory)) < directory->slots;) {
        struct tam_pool_chunk *chunk = chunk_at(directory, slot);
        int error = describe(directory, slot);
        if (!error)
            error = tam_os_map_at(chunk, TAM_POOL_CHUNK_BYTES, false);
        // The slot stays claimed if something is in the way, which may be only a table that another
        // thread has mapped and has yet to announce.
        if (error == EEXIST)
            continue;
        if (error) {
            put_bit(directory->claimed, slot, false);
            break;
        }
        return open_chunk(chunk, arena, TAM_POOL_CHUNK_BYTES, 0, is_huge);
    }
    return NULL;
}

// Maps in the second half, so that the first 4 MiB end at a multiple of `alignment`. The kernel
// says which places are taken.
static struct tam_pool_chunk *map_with_room(size_t bytes, size_t alignment)
{
    struct directory *directory = open_directory();
    size_t slots = (bytes + alignment - 1) / TAM_POOL_CHUNK_BYTES;
    if (!directory || slots > directory->slots)
        return NULL;
    size_t step = tam_min(ROOM_TO_GROW * slots, directory->slots / 16 + slots);
    for (size_t passed = 0; passed < 3 * directory->slots; passed += step, step = slots) {
        size_t slot =
            __atomic_fetch_add(&directory->private_used, step, __ATOMIC_RELAXED) % directory->slots;
        if (slot + slots > directory->slots)
            continue;
        uintptr_t next = (uintptr_t)chunk_at(directory, directory->slots + slot + 1);
        void *start = (void *)(tam_align_up(next, alignment) - TAM_POOL_CHUNK_BYTES);
        int error = tam_os_map_at(start, bytes, false);
        if (!error)
            note_length(bytes);
        if (error != EEXIST)
            return error ? NULL : start;
    }
    return NULL;
}

struct tam_pool_chunk *tam_pool_map_private(struct tam_pool_arena *arena, size_t bytes,
                                            size_t alignment, bool is_huge)
{
    size_t offset = tam_min(tam_max(alignment, tam_os_page_size()), TAM_POOL_CHUNK_BYTES);
    size_t mapped = tam_align_up(offset + bytes, GRAIN);
    struct tam_pool_chunk *chunk = map_with_room(mapped, tam_max(alignment, TAM_POOL_CHUNK_BYTES));
    return chunk ? open_chunk(chunk, arena, mapped, offset, is_huge) : NULL;
}

static size_t mapping_for(const struct tam_pool_chunk *chunk, size_t bytes)
{
    return tam_align_up(chunk->block_offset + bytes, GRAIN);
}

bool tam_pool_extend(struct tam_pool_chunk *chunk, size_t bytes)
{
    size_t mapped = mapping_for(chunk, bytes);
    if (mapped <= chunk->mapped_bytes)
        return true;
    const struct directory *directory = known_directory();
    if (slot_of(directory, (char *)chunk + mapped - 1) >= 2 * directory->slots ||
        !tam_os_extend(chunk, chunk->mapped_bytes, mapped))
        return false;
    note_length(mapped);
    __atomic_store_n(&chunk->mapped_bytes, mapped, __ATOMIC_RELEASE);
    return true;
}

void tam_pool_unmap(struct tam_pool_chunk *chunk)
{
    struct directory *directory = known_directory();
    bool is_shared = !chunk->block_offset;
    set_present(chunk, false);
    tam_os_unmap(chunk, chunk->mapped_bytes);
    if (is_shared)
        put_bit(directory->claimed, slot_of(directory, chunk), false);
}

void tam_pool_truncate(struct tam_pool_chunk *chunk, size_t bytes)
{
    size_t mapped = mapping_for(chunk, bytes);
    if (mapped >= chunk->mapped_bytes)
        return;
    tam_os_unmap((char *)chunk + mapped, chunk->mapped_bytes - mapped);
    chunk->mapped_bytes = mapped;
}

struct tam_pool_chunk *tam_pool_move(struct tam_pool_chunk *chunk, size_t bytes)
{
    size_t mapped = mapping_for(chunk, bytes);
    struct tam_pool_chunk *moved = map_with_room(mapped, TAM_POOL_CHUNK_BYTES);
    if (!moved)
        return NULL;
    // First, as another thread may map a chunk there as soon as this one has gone.
    set_present(chunk, false);
    if (!tam_os_move(chunk, chunk->mapped_bytes, moved, mapped)) {
        set_present(chunk, true);
        tam_os_unmap(moved, mapped);
        return NULL;
    }
    moved->mapped_bytes = mapped;
    set_present(moved, true);
    return moved;
}

struct tam_pool_bounds tam_pool_bounds(void)
{
    const struct directory *directory = known_directory();
    if (!directory)
        return (struct tam_pool_bounds){0};
    return (struct tam_pool_bounds){directory->base, 2 * directory->slots * TAM_POOL_CHUNK_BYTES};
}

struct tam_pool_chunk *tam_pool_chunk_before(const void *address)
{
    const struct directory *directory = known_directory();
    if (!directory)
        return NULL;
    size_t slot = slot_of(directory, (const void *)((uintptr_t)address - 1));
    return slot < 2 * directory->slots && test_bit(directory->present, slot)
               ? chunk_at(directory, slot)
               : NULL;
}

struct tam_pool_chunk *tam_pool_chunk_containing(const void *address)
{
    const struct directory *directory = known_directory();
    size_t slot = directory ? slot_of(directory, address) : 0;
    if (!directory || slot >= 2 * directory->slots)
        return NULL;
    // Most of the second half is empty, and a stray word must not cost a search of all of it.
    size_t longest = __atomic_load_n(&directory->longest, __ATOMIC_RELAXED);
    size_t lowest = slot < directory->slots
                        ? slot
                        : tam_max(tam_saturating_sub(slot + 1, longest), directory->slots);
    for (size_t end = slot + 1; end > lowest; end = tam_align_down(end - 1, 64)) {
        uint64_t word = __atomic_load_n(&directory->present[(end - 1) / 64], __ATOMIC_ACQUIRE);
        uint64_t below = word << (63 - (end - 1) % 64);
        if (!below)
            continue;
        size_t found = end - 1 - (size_t)__builtin_clzll(below);
        struct tam_pool_chunk *chunk = chunk_at(directory, found);
        return found >= lowest && (uintptr_t)address - (uintptr_t)chunk < chunk->mapped_bytes
                   ? chunk
                   : NULL;
    }
    return NULL;
}

static size_t next_present(const struct directory *directory, size_t slot, size_t end)
{
    for (; slot < end; slot = tam_align_down(slot, 64) + 64) {
        uint64_t above =
            __atomic_load_n(&directory->present[slot / 64], __ATOMIC_ACQUIRE) >> slot % 64;
        if (above)
            return slot + (size_t)__builtin_ctzll(above);
    }
    return SIZE_MAX;
}

struct tam_pool_chunk *tam_pool_chunk_from(const void *address)
{
    const struct directory *directory = known_directory();
    if (!directory)
        return NULL;
    size_t from = (uintptr_t)address <= directory->base
                      ? 0
                      : slot_of(directory, (const char *)address - 1) + 1;
    size_t shared = __atomic_load_n(&tam_pool_space.bytes, __ATOMIC_ACQUIRE) / TAM_POOL_CHUNK_BYTES;
    size_t private =
        tam_min(__atomic_load_n(&directory->private_used, __ATOMIC_RELAXED), directory->slots);
    size_t slot = next_present(directory, from, shared);
    if (slot == SIZE_MAX)
        slot = next_present(directory, tam_max(from, directory->slots), directory->slots + private);
    return slot == SIZE_MAX ? NULL : chunk_at(directory, slot);
}
