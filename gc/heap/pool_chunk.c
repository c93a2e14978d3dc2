#include "gc/heap/pool_chunk.h"

#include "gc/os/memory.h"

// Linux maps nothing higher unless it is asked to.
#define ADDRESS_LIMIT ((uintptr_t)1 << 48)
#define DIRECTORY_BYTES (ADDRESS_LIMIT / TAM_POOL_CHUNK_BYTES / 8)

enum {
    MOST_RESIDENT_SPANS = 8, // Free ones in a chunk, so that reuse needs no system call.
    BRIDGED_GAP = 2048,      // Zeros between two spans that are scanned to make one range of both.
};

// A bit for each address at which a chunk could start, so that a foreign pointer is told apart
// without being followed. Only a page or two of it is ever touched.
static uint64_t *directory;

static bool map_directory(void)
{
    if (__atomic_load_n(&directory, __ATOMIC_ACQUIRE))
        return true;
    uint64_t *mapped = tam_os_map(DIRECTORY_BYTES);
    if (!mapped)
        return false;
    tam_os_advise_huge_pages(mapped, DIRECTORY_BYTES, false);
    uint64_t *none = NULL;
    if (!__atomic_compare_exchange_n(&directory, &none, mapped, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        tam_os_unmap(mapped, DIRECTORY_BYTES);
    return true;
}

static void toggle_in_directory(const struct tam_pool_chunk *chunk)
{
    size_t number = (uintptr_t)chunk / TAM_POOL_CHUNK_BYTES;
    __atomic_fetch_xor(&directory[number / 64], UINT64_C(1) << number % 64, __ATOMIC_RELEASE);
}

struct tam_pool_chunk *tam_pool_chunk_of(const void *address)
{
    // A block aligned to a whole chunk starts just past its chunk's first 4 MiB.
    uintptr_t start = tam_align_down((uintptr_t)address - 1, TAM_POOL_CHUNK_BYTES);
    size_t number = start / TAM_POOL_CHUNK_BYTES;
    uint64_t *words = __atomic_load_n(&directory, __ATOMIC_ACQUIRE);
    if (!words || start >= ADDRESS_LIMIT ||
        !(__atomic_load_n(&words[number / 64], __ATOMIC_ACQUIRE) >> number % 64 & 1))
        return NULL;
    return (struct tam_pool_chunk *)start;
}

// The chunk's first 4 MiB end at a multiple of `alignment`.
static struct tam_pool_chunk *map_chunk(size_t bytes, size_t alignment)
{
    char *mapped = map_directory() ? tam_os_map(bytes + alignment) : NULL;
    if (!mapped)
        return NULL;
    size_t skipped = -((uintptr_t)mapped + TAM_POOL_CHUNK_BYTES) % alignment;
    if (skipped)
        tam_os_unmap(mapped, skipped);
    tam_os_unmap(mapped + skipped + bytes, alignment - skipped);

    struct tam_pool_chunk *chunk = (struct tam_pool_chunk *)(mapped + skipped);
    // Where huge pages are the default, one variable would cost 2 MiB.
    tam_os_advise_huge_pages(chunk, bytes, false);
    chunk->mapped_bytes = bytes;
    toggle_in_directory(chunk);
    return chunk;
}

struct tam_pool_chunk *tam_pool_chunk_map_shared(void)
{
    struct tam_pool_chunk *chunk = map_chunk(TAM_POOL_CHUNK_BYTES, TAM_POOL_CHUNK_BYTES);
    if (!chunk)
        return NULL;
    chunk->free_spans = ~UINT64_C(1);
    for (size_t i = 1; i < TAM_POOL_SPANS; i++)
        chunk->spans[i].begin = (char *)chunk + i * TAM_POOL_SPAN_BYTES;
    return chunk;
}

struct tam_pool_chunk *tam_pool_chunk_map_private(size_t bytes, size_t alignment)
{
    size_t offset = tam_min(tam_max(alignment, TAM_POOL_SPAN_BYTES), TAM_POOL_CHUNK_BYTES);
    struct tam_pool_chunk *chunk = map_chunk(tam_align_up(offset + bytes, TAM_POOL_SPAN_BYTES),
                                             tam_max(alignment, TAM_POOL_CHUNK_BYTES));
    if (!chunk)
        return NULL;
    chunk->is_private = true;
    chunk->spans[0].begin = (char *)chunk + offset;
    return chunk;
}

void tam_pool_chunk_unmap(struct tam_pool_chunk *chunk)
{
    toggle_in_directory(chunk);
    tam_os_unmap(chunk, chunk->mapped_bytes);
}

unsigned tam_pool_chunk_room(const struct tam_pool_chunk *chunk)
{
    unsigned room = 0;
    for (uint64_t starts = chunk->free_spans; starts; starts &= starts >> 1)
        room++;
    return room;
}

static uint64_t span_mask(size_t first, unsigned count)
{
    return ((UINT64_C(1) << count) - 1) << first;
}

struct tam_pool_span *tam_pool_chunk_take(struct tam_pool_chunk *chunk, unsigned count)
{
    uint64_t starts = chunk->free_spans;
    for (unsigned length = 1; length < count; length++)
        starts &= starts >> 1;
    size_t first = (size_t)__builtin_ctzll(starts);
    chunk->free_spans &= ~span_mask(first, count);
    chunk->resident_spans &= chunk->free_spans;
    return &chunk->spans[first];
}

void tam_pool_chunk_give(struct tam_pool_chunk *chunk, struct tam_pool_span *first, unsigned count)
{
    uint64_t mask = span_mask((size_t)(first - chunk->spans), count);
    chunk->free_spans |= mask;
    chunk->resident_spans |= mask;
    if (__builtin_popcountll(chunk->resident_spans) <= MOST_RESIDENT_SPANS)
        return;
    while (chunk->resident_spans) {
        size_t start = (size_t)__builtin_ctzll(chunk->resident_spans);
        unsigned length = (unsigned)__builtin_ctzll(~(chunk->resident_spans >> start));
        tam_os_release(chunk->spans[start].begin, (size_t)length * TAM_POOL_SPAN_BYTES);
        chunk->resident_spans &= ~span_mask(start, length);
    }
}

void tam_pool_chunk_visit(const struct tam_pool_chunk *chunk, tam_pool_visitor *visit,
                          void *context)
{
    const char *begin = NULL;
    const char *end = NULL;
    for (size_t i = 0; i < TAM_POOL_SPANS; i++) {
        const struct tam_pool_span *span = &chunk->spans[i];
        size_t reach = __atomic_load_n(&span->reach, __ATOMIC_ACQUIRE);
        if (reach == 0)
            continue;
        if (begin && span->begin - end > BRIDGED_GAP) {
            visit(begin, end, context);
            begin = NULL;
        }
        if (!begin)
            begin = span->begin;
        end = span->begin + reach;
    }
    if (begin)
        visit(begin, end, context);
}
