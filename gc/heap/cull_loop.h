// Culling with the vectors that every processor has.
#pragma once

#include "gc/heap/cull.h"
#include "gc/heap/object.h"

enum { TAM_PAGE_VECTORS = TAM_PAGE_GRANULES / sizeof(tam_bytes16) };

static inline void tam_cull_add_long_cells(struct tam_remains *remains, size_t page)
{
    size_t first = page * TAM_PAGE_GRANULES;
    const tam_bytes16 *states = (const tam_bytes16 *)(tam_space.states + first);
    for (size_t i = 0; i < TAM_PAGE_VECTORS; i += 4) {
        uint64_t longs = 0;
#pragma GCC unroll 4
        for (size_t j = 0; j < 4; j++) {
            tam_bytes16 lengths = states[i + j] & TAM_LENGTH_MASK;
            longs |= (uint64_t)tam_bytes16_mask((tam_bytes16)(lengths == TAM_LENGTH_LONG))
                     << 16 * j;
        }
        for (; longs; longs &= longs - 1) {
            size_t start = 16 * i + (size_t)__builtin_ctzll(longs);
            size_t granules = tam_class_granules[*tam_class_at(first + start)];
            remains->live += granules - TAM_LENGTH_LONG;
            remains->end = tam_max(remains->end, start + granules);
        }
    }
}

// Without `kills` it only counts.
TAM_INLINE struct tam_remains tam_cull_loop(size_t page, bool kills)
{
    tam_bytes16 *states = (tam_bytes16 *)(tam_space.states + page * TAM_PAGE_GRANULES);
    const uint8_t kept = kills ? (uint8_t)tam_space.colour : UINT8_MAX;
    tam_bytes16 any = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < TAM_PAGE_VECTORS; i++)
        any |= states[i];
    if (!tam_bytes16_nonzero(any & kept)) {
#pragma GCC unroll 16
        for (size_t i = 0; kills && i < TAM_PAGE_VECTORS; i++) {
            states[i] = (tam_bytes16){0};
            tam_compiler_barrier(); // The compiler's own string instruction is slower.
        }
        return (struct tam_remains){0};
    }

    tam_bytes16 lengths = {0}, dead = {0}, longs = {0}, binned = {0}, left = {0};
    // Or the compiler keeps all the states from above, and runs out of registers.
    tam_compiler_barrier();
#pragma GCC unroll 2
    for (size_t i = 0; i < TAM_PAGE_VECTORS; i++) {
        tam_bytes16 goes = (tam_bytes16)((states[i] & kept) == 0);
        left = states[i] & ~goes;
        if (kills)
            states[i] = left;
        dead -= goes;
        lengths += left & TAM_LENGTH_MASK;
        longs |= (tam_bytes16)((left & TAM_LENGTH_MASK) == TAM_LENGTH_LONG);
        binned |= (tam_bytes16)((left & (uint8_t)~TAM_LENGTH_MASK) == TAM_STATE_BINNED);
    }
    struct tam_remains remains = {.live = tam_bytes16_sum(lengths),
                                  .starts = TAM_PAGE_GRANULES - tam_bytes16_sum(dead),
                                  .has_binned = tam_bytes16_mask(binned)};
    size_t last =
        TAM_PAGE_GRANULES - 16 + (31 - (size_t)__builtin_clz(tam_bytes16_nonzero(left) | 1));
    remains.end = last + (((const uint8_t *)states)[last] & TAM_LENGTH_MASK);
    if (tam_bytes16_mask(longs))
        tam_cull_add_long_cells(&remains, page);
    return remains;
}
