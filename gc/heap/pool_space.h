// The pool's addresses: a window at a random place, apart from the heap's and the program's.
//
// Nothing is reserved. Shared chunks take the lowest free places in its first half, so they lie
// together and one table describes their spans. Private chunks go round its second half, with room
// after each to grow into. Any address can be looked up without a lock, and without being followed.
#pragma once

#include "gc/heap/pool.h"
#include "gc/heap/pool_chunk.h"

enum { TAM_POOL_LARGEST_CELL = 16 * 1024 };

// All that the fast paths of malloc and free read.
struct tam_pool_space {
    uintptr_t base;
    size_t bytes;                // How much of the first half `spans` covers. Only grows.
    struct tam_pool_span *spans; // One for each 64 KiB.
    bool wipes_malloc;
    uint8_t class_by_granules[TAM_POOL_LARGEST_CELL / TAM_POOL_ALIGNMENT + 1]; // Or all zeros.
};

extern TAM_HIDDEN struct tam_pool_space tam_pool_space;

// What inline functions call it. libtamis-malloc has to reach it in another way.
#ifndef TAM_POOL_SPACE
#define TAM_POOL_SPACE tam_pool_space
#endif

// These return NULL if memory is exhausted. The chunk's header is zero but for what is given
// here. A private one's block has room for `bytes`, and is not yet entered.
struct tam_pool_chunk *tam_pool_map_shared(struct tam_pool_arena *arena, bool is_huge);
struct tam_pool_chunk *tam_pool_map_private(struct tam_pool_arena *arena, size_t bytes,
                                            size_t alignment, bool is_huge);

// Makes room for a block of `bytes` in a private chunk, where it is. False if there is none.
bool tam_pool_extend(struct tam_pool_chunk *chunk, size_t bytes);

// A collection may be reading a chunk, so the next three need the collector lock.
void tam_pool_unmap(struct tam_pool_chunk *chunk);
// Unmaps what a private chunk has beyond a block of `bytes`.
void tam_pool_truncate(struct tam_pool_chunk *chunk, size_t bytes);
// Moves a private chunk, which is in no list, to where it has room for a block of `bytes`.
// Returns its new address, or NULL if it stays.
struct tam_pool_chunk *tam_pool_move(struct tam_pool_chunk *chunk, size_t bytes);

// Every chunk lies within these.
struct tam_pool_bounds {
    uintptr_t begin;
    size_t bytes;
};

struct tam_pool_bounds tam_pool_bounds(void);

// The chunk that starts in the 4 MiB before the address, or NULL.
struct tam_pool_chunk *tam_pool_chunk_before(const void *address);
// The chunk that contains the address, or NULL. Needs the collector lock unless it is in a block.
struct tam_pool_chunk *tam_pool_chunk_containing(const void *address);
// The first chunk that starts at this address or above, or NULL. Needs the collector lock.
struct tam_pool_chunk *tam_pool_chunk_from(const void *address);

#define TAM_FOR_EACH_POOL_CHUNK(chunk)                                                             \
    for (struct tam_pool_chunk * (chunk) = tam_pool_chunk_from(NULL); (chunk);                     \
         (chunk) = tam_pool_chunk_from((char *)(chunk) + (chunk)->mapped_bytes))
