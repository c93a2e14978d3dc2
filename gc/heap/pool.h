// The pool: memory apart from the collected heap, which is never collected and is freed by hand.
//
// Nothing here waits for another thread, needs the collector initialised, or changes errno. So it
// may be used under any lock, with the world stopped, and in the child of a fork.
//
// From the bottom up: pool_space.h has the addresses, pool_chunk.h the pages of one mapping,
// pool_span.h the cells, pool_supply.h an arena's mappings, and pool_arena.h the sharing of arenas.
#pragma once

#include "gc/os/base.h"

enum tam_pool_kind {
    TAM_POOL_SCANNED,   // A root.
    TAM_POOL_UNSCANNED, // For the collector's own records.
    TAM_POOL_MALLOC,    // A root, which gc/malloc hands out. Its blocks are not zeroed.
    TAM_POOL_KINDS
};

enum { TAM_POOL_ALIGNMENT = 16 }; // Of every block, at least.

// The next four are for the first two kinds.

// Returns a zeroed block, or NULL if memory is exhausted. The alignment is a power of two.
void *tam_pool_alloc(enum tam_pool_kind kind, size_t bytes, size_t alignment);
void tam_pool_free(void *block);

// The usable bytes of a block, or 0 if `block` is not the start of an allocated one.
size_t tam_pool_size(const void *block);

// The start of the block that holds `address`.
void *tam_pool_base(const void *address);

// The usable bytes of all allocated blocks of a kind.
size_t tam_pool_used_bytes(enum tam_pool_kind kind);

// Zeroes memory without making its untouched pages resident.
void tam_pool_wipe(void *begin, size_t bytes);
// From now on malloc's blocks are wiped as they are freed, like the others. Until the collector
// starts they cannot hold a stale pointer to an object, and are spared the cost.
void tam_pool_start_wiping_malloc(void);
// Does that, and lets the collector that has this lock visit malloc's memory.
struct tam_lock;
void tam_pool_admit_collector(struct tam_lock *collector_lock);

// Finds the allocated block, of any kind, that contains `address`. Needs the collector lock.
bool tam_pool_extent(const void *address, char **begin, char **end);

typedef void tam_pool_visitor(const void *begin, const void *end, void *context);

// Report word-aligned ranges that cover every block of the scanned kind, or of malloc's; the rest
// of them points to no object. They need the collector lock, and the ranges stay mapped until it is
// released. They take no lock themselves.
void tam_pool_visit(tam_pool_visitor *visit, void *context);
void tam_pool_visit_malloc(tam_pool_visitor *visit, void *context);
