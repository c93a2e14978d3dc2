/* Allocation without a call, for runtimes that compile against Tamis. Include <tamis.h>. */
#ifndef TAMIS_ALLOC_H
#define TAMIS_ALLOC_H

#include "gc.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Requests below this many bytes are served inline. */
#define TAMIS_INLINE_LIMIT 224

/* The fields of these two structures are the collector's. Their layout is part of the ABI. */
struct tamis_hole {
    char *cursor;
    char *limit;
};

struct tamis_allocator {
    struct tamis_hole holes[2];
    uintptr_t states;
    size_t rounding;
};

/* The calling thread's allocator, never NULL. Only that thread may use it, for as long as it lives;
   a coroutine that moves to another thread must ask again. The symbol names the layout. */
#define tamis_my_allocator tamis_my_allocator_2
GC_API struct tamis_allocator *tamis_my_allocator(void);

/* Internal. A collection may come between any two of these steps: until its state is stored the
   cell counts as free, and from then on the pointer in hand keeps it alive. */
static inline void *tamis_cell_fill_(char *cell, uintptr_t states, unsigned state)
{
    /* The compiler must keep this very pointer, and not work it out again from the cursor. */
    __asm__("" : "+r"(cell));
    __atomic_store_n((uint8_t *)(states + ((uintptr_t)cell >> 4)), (uint8_t)state,
                     __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!cell)
        __builtin_unreachable();
    return cell;
}

/* Internal. */
static inline void *tamis_hole_take_(struct tamis_hole *hole, size_t bytes, uintptr_t states,
                                     unsigned state)
{
    char *cell = hole->cursor;
    hole->cursor = cell + bytes;
    /* Not for writing, which takes some processors 50 ns on a page that is write-protected. */
    __builtin_prefetch(cell + 4096);
    return tamis_cell_fill_(cell, states, state);
}

/* Internal. NULL if the request needs the library. */
static inline void *tamis_take_from_(struct tamis_allocator *allocator, struct tamis_hole *hole,
                                     size_t bytes, int scanned)
{
    size_t rounded = (bytes + allocator->rounding) & ~(size_t)15;
    if (__builtin_expect(bytes - 1 >= TAMIS_INLINE_LIMIT - 1, 0) ||
        __builtin_expect((uintptr_t)hole->cursor + rounded > (uintptr_t)hole->limit, 0))
        return NULL;
    return tamis_hole_take_(hole, rounded, allocator->states,
                            (unsigned)(rounded >> 4) | (scanned ? 0 : 0x30));
}

static inline void *tamis_take_(struct tamis_allocator *allocator, size_t bytes, int scanned)
{
    return tamis_take_from_(allocator, &allocator->holes[scanned], bytes, scanned);
}

/* GC_malloc, inline. The call in it is the one that always refills this very hole. */
static inline void *tamis_malloc_inline(struct tamis_allocator *allocator, size_t bytes)
{
    void *object = tamis_take_(allocator, bytes, 1);
    return __builtin_expect(object != NULL, 1) ? object : GC_malloc_ignore_off_page(bytes);
}

/* GC_malloc_atomic, inline. */
static inline void *tamis_malloc_atomic_inline(struct tamis_allocator *allocator, size_t bytes)
{
    void *object = tamis_take_(allocator, bytes, 0);
    return __builtin_expect(object != NULL, 1) ? object : GC_malloc_atomic_ignore_off_page(bytes);
}

#ifdef __cplusplus
}
#endif

#endif
