// Chunks: the pool's mappings.
//
// A shared chunk is 64 spans of 64 KiB, the first of which holds the header. A span is cut into
// cells of one size, or starts a block that covers one or more spans. A block too large or too
// aligned for that has a private chunk, and is described by span 0.
//
// Invariants:
//   - Memory outside allocated blocks is zero.
//   - Only the holder of a chunk's arena changes it. Readers without the arena see `reach` and
//     the links of `member` through atomic loads, and the rest only for blocks that they own.
#pragma once

#include "gc/heap/pool.h"

enum {
    TAM_POOL_SPAN_BYTES = 64 * 1024,
    TAM_POOL_SPANS = 64,
    TAM_POOL_CHUNK_BYTES = TAM_POOL_SPANS * TAM_POOL_SPAN_BYTES,
    TAM_POOL_BITMAP_WORDS = TAM_POOL_SPAN_BYTES / TAM_POOL_ALIGNMENT / 64,
};

struct tam_pool_link {
    struct tam_pool_link *next;
    struct tam_pool_link **origin; // What points here, or NULL if this is in no list.
};

struct tam_pool_span {
    struct tam_pool_link vacancy; // Among the spans of its cell size that have a free cell.
    char *begin;
    size_t cell_bytes; // 0 if no block starts in this span.
    size_t reach;      // The bytes from `begin` that may be in use.
    uint16_t capacity; // In cells, like the next.
    uint16_t used;
    uint16_t full_words; // How many words at the start of its bitmap are known to be full.
};

struct tam_pool_chunk {
    struct tam_pool_link member;  // Among all of its arena's chunks.
    struct tam_pool_link vacancy; // Among those with as much room, or those to be unmapped.
    struct tam_pool_arena *arena;
    size_t mapped_bytes;
    bool is_private;
    uint64_t free_spans;
    uint64_t resident_spans; // Free, but not given back to the system.
    struct tam_pool_span spans[TAM_POOL_SPANS];
    uint64_t allocated[TAM_POOL_SPANS][TAM_POOL_BITMAP_WORDS]; // A bit for each cell.
};

static_assert(sizeof(struct tam_pool_chunk) <= TAM_POOL_SPAN_BYTES, "the header takes one span");

// Both return NULL if memory is exhausted.
struct tam_pool_chunk *tam_pool_chunk_map_shared(void);
struct tam_pool_chunk *tam_pool_chunk_map_private(size_t bytes, size_t alignment);
void tam_pool_chunk_unmap(struct tam_pool_chunk *chunk);

// The chunk of a block, span or link. Returns NULL for an address that is near no chunk's start.
struct tam_pool_chunk *tam_pool_chunk_of(const void *address);

// The most adjacent free spans.
unsigned tam_pool_chunk_room(const struct tam_pool_chunk *chunk);
// Takes `count` adjacent spans, for which there must be room, and returns the first.
struct tam_pool_span *tam_pool_chunk_take(struct tam_pool_chunk *chunk, unsigned count);
// Takes back spans that are all zeros again.
void tam_pool_chunk_give(struct tam_pool_chunk *chunk, struct tam_pool_span *first, unsigned count);

void tam_pool_chunk_visit(const struct tam_pool_chunk *chunk, tam_pool_visitor *visit,
                          void *context);
