/* Allocation without a call, for runtimes that compile against Tamis. Include <tamis.h>. */
#ifndef TAMIS_ALLOC_H
#define TAMIS_ALLOC_H

#include "gc.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Requests below this many bytes are served inline. */
#define TAMIS_INLINE_LIMIT 384
#define TAMIS_SIZE_CLASSES 48

/* The fields of these two structures are the collector's. Their layout is part of the ABI. */
struct tamis_run {
    void *free;
    uint32_t block;
    uint16_t cleared;
    uint8_t claim_pages;
    uint8_t state;
};

struct tamis_allocator {
    struct tamis_run runs[2][TAMIS_SIZE_CLASSES];
    uintptr_t states;
    size_t rounding;
};

/* The calling thread's allocator, never NULL. Only that thread may use it, for as long as it lives;
   a coroutine that moves to another thread must ask again. */
GC_API struct tamis_allocator *tamis_my_allocator(void);

/* Internal. A collection may come between any two of these steps: until its state is stored the
   cell counts as free, and from then on the pointer in hand keeps it alive. */
static inline void *tamis_run_take_(struct tamis_run *run, uintptr_t states, int cleared)
{
    void **cell = (void **)run->free;
    if (__builtin_expect(cell != NULL, 1)) {
        run->free = *cell;
        /* The run's next block, which is to be cleared, is usually the next page. */
        if (cleared)
            __builtin_prefetch((char *)cell + 4096, 1);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        if (cleared)
            *cell = NULL;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        __atomic_store_n((uint8_t *)(states + ((uintptr_t)cell >> 4)), run->state,
                         __ATOMIC_RELAXED);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    }
    return cell;
}

/* Internal. NULL if the request needs the library. */
static inline void *tamis_take_(struct tamis_allocator *allocator, size_t bytes, int scanned)
{
    char *runs = (char *)allocator->runs[scanned];
    if (__builtin_expect(bytes >= TAMIS_INLINE_LIMIT, 0))
        return NULL;
    /* A run is as long as a granule, so the rounded size is its offset. */
    runs += (bytes + allocator->rounding) & ~(size_t)15;
    return tamis_run_take_((struct tamis_run *)(void *)runs, allocator->states, scanned);
}

/* GC_malloc, inline. */
static inline void *tamis_malloc_inline(struct tamis_allocator *allocator, size_t bytes)
{
    void *object = tamis_take_(allocator, bytes, 1);
    return __builtin_expect(object != NULL, 1) ? object : GC_malloc(bytes);
}

/* GC_malloc_atomic, inline. */
static inline void *tamis_malloc_atomic_inline(struct tamis_allocator *allocator, size_t bytes)
{
    void *object = tamis_take_(allocator, bytes, 0);
    return __builtin_expect(object != NULL, 1) ? object : GC_malloc_atomic(bytes);
}

#ifdef __cplusplus
}
#endif

#endif
