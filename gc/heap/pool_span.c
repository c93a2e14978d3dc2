#include "gc/heap/pool_span.h"

uint16_t tam_pool_class_bytes[TAM_POOL_CLASSES];

// Sizes are exact up to 512, and then an eighth of a doubling apart. From a page on they are each
// the most that lets one cell fewer fit in a span.
static size_t next_size(size_t bytes)
{
    if (bytes >= TAM_POOL_PAGE)
        return tam_align_down(TAM_POOL_SPAN_BYTES / (TAM_POOL_SPAN_BYTES / bytes - 1),
                              TAM_POOL_ALIGNMENT);
    return bytes + (bytes < 512 ? TAM_POOL_ALIGNMENT : (size_t)1 << (60 - __builtin_clzll(bytes)));
}

void tam_pool_classes_init(void)
{
    size_t bytes = 0;
    size_t granules = 0;
    for (size_t size_class = 1; size_class < TAM_POOL_CLASSES; size_class++) {
        bytes = next_size(bytes);
        __atomic_store_n(&tam_pool_class_bytes[size_class], (uint16_t)bytes, __ATOMIC_RELAXED);
        for (; granules <= bytes / TAM_POOL_ALIGNMENT; granules++)
            __atomic_store_n(&tam_pool_space.class_by_granules[granules], (uint8_t)size_class,
                             __ATOMIC_RELAXED);
    }
    tam_assert(bytes == TAM_POOL_LARGEST_CELL);
}

size_t tam_pool_class_aligned(size_t bytes, size_t alignment)
{
    if (tam_max(bytes, alignment) > TAM_POOL_LARGEST_CELL)
        return 0;
    size_t size_class = tam_pool_class_for(tam_align_up(bytes, alignment));
    while (tam_pool_class_bytes[size_class] & (alignment - 1))
        size_class++;
    return size_class;
}

char *tam_pool_cell_around(const struct tam_pool_span *span, const void *address)
{
    size_t cell = tam_pool_span_divide(span, address) >> 32;
    if (!(__atomic_load_n(tam_pool_cell_bits(address, cell), __ATOMIC_RELAXED) >> cell % 64 & 1))
        return NULL;
    return tam_pool_span_address(span) + cell * span->cell_bytes;
}

void tam_pool_span_open(struct tam_pool_span *span, struct tam_pool_arena *arena, size_t size_class,
                        uint64_t seal)
{
    uint16_t bytes = tam_pool_class_bytes[size_class];
    *span = (struct tam_pool_span){
        .seal = seal,
        .reciprocal = UINT32_MAX / bytes + 1,
        .malloc_class = seal ? (uint8_t)size_class : 0,
        .size_class = (uint8_t)size_class,
        .cell_bytes = bytes,
        .vacant = TAM_POOL_SPAN_BYTES / bytes,
        .capacity = TAM_POOL_SPAN_BYTES / bytes,
        .arena = arena,
    };
}

// Cells are taken lowest first, so any beyond the reach come in order.
static void seal_up_to(struct tam_pool_span *span, char *begin, size_t end)
{
    size_t bytes = span->cell_bytes;
    uint64_t seal = span->seal;
    if (end <= span->reach)
        return;
    for (size_t offset = span->reach; seal && offset < end; offset += bytes)
        ((tam_word *)(begin + offset))[1] = seal;
    __atomic_store_n(&span->reach, (uint32_t)end, __ATOMIC_RELEASE);
}

void tam_pool_span_take(struct tam_pool_span *span, size_t count, void **top)
{
    char *begin = tam_pool_span_address(span);
    size_t bytes = span->cell_bytes;
    span->vacant -= (uint16_t)count;
    for (void **last = top - count; top > last;) {
        size_t first = 64 * (size_t)__builtin_ctzll(~span->full_words);
        uint64_t *word = tam_pool_cell_bits(begin, first);
        uint64_t free = ~*word;
        char *cell = NULL;
        for (; free && top > last; free &= free - 1)
            *--top = cell = begin + (first + (size_t)__builtin_ctzll(free)) * bytes;
        seal_up_to(span, begin, (size_t)(cell - begin) + bytes);
        __atomic_store_n(word, ~free, __ATOMIC_RELEASE);
        span->full_words |= (uint64_t)!free << first / 64;
    }
}
