// libtamis-malloc: the malloc family, as glibc defines it. C++'s runtime builds `new` and `delete`
// on these, with the new handler and the program's own replacements as the standard has them.
//
// It is one file, so that a static link takes all of it or none: any function that was missing
// would bring libc's whole allocator in beside it.

// Not an exported variable, which a program that holds a static copy of Tamis might supply instead.
// Until the constructor it is empty, and every call takes its slow path.
static const struct tam_pool_space *space;
#define TAM_POOL_SPACE (*space)

#include "gc/malloc/blocks.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// glibc's structures, which musl lacks and older headers have only one of.
#define MALLINFO(type)                                                                             \
    {                                                                                              \
        type arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks,          \
            keepcost;                                                                              \
    }
struct mallinfo MALLINFO(int);
struct mallinfo2 MALLINFO(size_t);

static struct tam_pool_space no_space;
static const struct tam_pool_space *space = &no_space;

__attribute__((constructor(101))) static void start(void)
{
    space = tam_malloc_start();
}

// NULL unless the thread has a cell at hand for this size.
TAM_INLINE struct tam_malloc_bin *stocked_bin(size_t bytes)
{
    if (tam_unlikely(bytes > TAM_POOL_LARGEST_CELL))
        return NULL;
    struct tam_malloc_bin *bin = &tam_malloc_fast_cache->bins[tam_pool_class_for(bytes)];
    return tam_likely(bin->count) ? bin : NULL;
}

// NULL unless this is a cell in use, and the thread has room for it.
TAM_INLINE struct tam_malloc_bin *bin_with_room(const void *block)
{
    if (!tam_malloc_is_live_cell(block))
        return NULL;
    struct tam_malloc_bin *bin =
        &tam_malloc_fast_cache->bins[tam_pool_span_of(block)->malloc_class];
    return tam_likely(bin->count != bin->capacity) ? bin : NULL;
}

TAM_INLINE void *allocate(size_t bytes)
{
    struct tam_malloc_bin *bin = stocked_bin(bytes);
    return bin ? tam_malloc_pop(bin) : tam_malloc_allocate(bytes, TAM_POOL_ALIGNMENT, false, NULL);
}

// Up to here, a loop over a cell's granules is quicker than a call.
enum { SHORT_BYTES = 64 };

typedef tam_word granule __attribute__((vector_size(TAM_POOL_ALIGNMENT), may_alias));

// These two may go on to the end of the last granule, and do at least one. The barriers keep the
// compiler from making a call of the loop.
TAM_INLINE void *clear(void *cell, size_t bytes)
{
    if (bytes > SHORT_BYTES)
        return memset(cell, 0, bytes);
    size_t done = 0;
    do {
        *(granule *)((char *)cell + done) = (granule){0};
        tam_compiler_barrier();
    } while ((done += sizeof(granule)) < bytes);
    return cell;
}

TAM_INLINE void copy(void *to, const void *from, size_t bytes)
{
    if (bytes > SHORT_BYTES) {
        memcpy(to, from, bytes);
        return;
    }
    size_t done = 0;
    do {
        *(granule *)((char *)to + done) = *(const granule *)((const char *)from + done);
        tam_compiler_barrier();
    } while ((done += sizeof(granule)) < bytes);
}

static TAM_NOINLINE void wipe_and_push(struct tam_malloc_bin *bin, void *cell)
{
    const struct tam_pool_span *span = tam_pool_span_of(cell);
    tam_malloc_push(bin, span, clear(cell, span->cell_bytes));
}

TAM_INLINE void put_back(struct tam_malloc_bin *bin, void *cell)
{
    if (tam_unlikely(space->wipes_malloc))
        wipe_and_push(bin, cell);
    else
        tam_malloc_push(bin, tam_pool_span_of(cell), cell);
}

// One that overflows is more than memory can hold.
static size_t product(size_t count, size_t bytes)
{
    size_t total;
    return __builtin_mul_overflow(count, bytes, &total) ? SIZE_MAX : total;
}

void *malloc(size_t bytes)
{
    return allocate(bytes);
}

void free(void *block)
{
    struct tam_malloc_bin *bin = bin_with_room(block);
    if (bin)
        put_back(bin, block);
    else if (block)
        tam_malloc_free(block);
}

void *calloc(size_t count, size_t size)
{
    size_t bytes = product(count, size);
    struct tam_malloc_bin *bin = stocked_bin(bytes);
    if (!bin)
        return tam_malloc_allocate(bytes, TAM_POOL_ALIGNMENT, true, NULL);
    void *cell = tam_malloc_pop(bin);
    return clear(cell, tam_pool_span_of(cell)->cell_bytes);
}

static TAM_NOINLINE void *resize(void *block, size_t bytes)
{
    if (!bytes) {
        free(block);
        return NULL;
    }
    struct tam_malloc_bin *old_bin = bin_with_room(block);
    if (!old_bin)
        return tam_malloc_resize(block, bytes);
    size_t old_bytes = tam_pool_span_of(block)->cell_bytes;
    if (tam_malloc_still_suits(old_bytes, bytes))
        return space->wipes_malloc ? tam_malloc_resize(block, bytes) : block;
    struct tam_malloc_bin *bin = stocked_bin(bytes);
    if (!bin)
        return tam_malloc_resize(block, bytes);
    void *moved = tam_malloc_pop(bin);
    copy(moved, block, tam_min(bytes, old_bytes));
    put_back(old_bin, block);
    return moved;
}

void *realloc(void *block, size_t bytes)
{
    return block ? resize(block, bytes) : allocate(bytes);
}

void *reallocarray(void *block, size_t count, size_t size)
{
    return realloc(block, product(count, size));
}

static bool is_power_of_two(size_t number)
{
    return number && !(number & (number - 1));
}

void *memalign(size_t alignment, size_t bytes)
{
    if (alignment <= TAM_POOL_ALIGNMENT)
        return allocate(bytes);
    if (alignment > SIZE_MAX / 2 + 1) {
        errno = EINVAL;
        return NULL;
    }
    return tam_malloc_allocate(bytes, (size_t)2 << (63 - __builtin_clzll(alignment - 1)), false,
                               NULL);
}

// Older versions of glibc round any other alignment up, and their programs may count on it.
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 38
enum { ROUNDS_ALIGNMENT_UP = true };
#else
enum { ROUNDS_ALIGNMENT_UP = false };
#endif

void *aligned_alloc(size_t alignment, size_t bytes)
{
    if (ROUNDS_ALIGNMENT_UP || is_power_of_two(alignment))
        return memalign(alignment, bytes);
    errno = EINVAL;
    return NULL;
}

int posix_memalign(void **result, size_t alignment, size_t bytes)
{
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    int saved_errno = errno;
    void *block = tam_malloc_allocate(bytes, alignment, false, __builtin_frame_address(0));
    errno = saved_errno;
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

void *valloc(size_t bytes)
{
    return memalign((size_t)getpagesize(), bytes);
}

void *pvalloc(size_t bytes)
{
    return valloc(tam_align_up(tam_min(tam_max(bytes, 1), PTRDIFF_MAX), (size_t)getpagesize()));
}

void free_sized(void *block, size_t bytes)
{
    (void)bytes;
    free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t bytes)
{
    (void)alignment;
    free_sized(block, bytes);
}

size_t malloc_usable_size(void *block)
{
    if (bin_with_room(block))
        return tam_pool_span_of(block)->cell_bytes;
    return block ? tam_malloc_usable_bytes(block) : 0;
}

int malloc_trim(size_t padding)
{
    (void)padding;
    return tam_malloc_trim();
}

// Each parameter tunes something that only glibc's allocator has.
int mallopt(int parameter, int value)
{
    (void)parameter;
    (void)value;
    return 1;
}

struct mallinfo2 mallinfo2(void)
{
    struct tam_malloc_usage usage = tam_malloc_usage();
    return (struct mallinfo2){.arena = usage.used_bytes + usage.free_bytes,
                              .uordblks = usage.used_bytes,
                              .fordblks = usage.free_bytes,
                              .keepcost = usage.idle_bytes};
}

struct mallinfo mallinfo(void)
{
    struct mallinfo2 wide = mallinfo2();
    return (struct mallinfo){.arena = (int)wide.arena,
                             .uordblks = (int)wide.uordblks,
                             .fordblks = (int)wide.fordblks,
                             .keepcost = (int)wide.keepcost};
}

void malloc_stats(void)
{
    struct mallinfo2 info = mallinfo2();
    (void)fprintf(stderr,
                  "Total (incl. mmap):\nsystem bytes     = %10zu\nin use bytes     = %10zu\n",
                  info.arena, info.uordblks);
}

int malloc_info(int options, FILE *stream)
{
    if (options != 0) {
        errno = EINVAL;
        return -1;
    }
    struct mallinfo2 info = mallinfo2();
    (void)fprintf(stream,
                  "<malloc version=\"1\">\n<total type=\"rest\" count=\"0\" size=\"%zu\"/>\n"
                  "<system type=\"current\" size=\"%zu\"/>\n</malloc>\n",
                  info.fordblks, info.arena);
    return 0;
}

// A wrapper around malloc reaches the one beneath by these names.
#define ALSO_AS(name, function) extern __typeof__(function)(name) __attribute__((alias(#function)))
ALSO_AS(__libc_malloc, malloc);
ALSO_AS(__libc_free, free);
ALSO_AS(__libc_calloc, calloc);
ALSO_AS(__libc_realloc, realloc);
ALSO_AS(__libc_reallocarray, reallocarray);
ALSO_AS(__libc_memalign, memalign);
ALSO_AS(__libc_valloc, valloc);
ALSO_AS(__libc_pvalloc, pvalloc);
ALSO_AS(__libc_mallinfo, mallinfo);
ALSO_AS(__libc_mallopt, mallopt);
ALSO_AS(cfree, free);
