// The pool: memory apart from the collected heap, which is never collected and is freed by hand.
//
// Nothing here waits for another thread, needs the collector initialised, or changes errno. So it
// may be used under any lock, with the world stopped, and in the child of a fork.
#pragma once

#include "gc/os/base.h"

enum tam_pool_kind {
    TAM_POOL_SCANNED,   // A root.
    TAM_POOL_UNSCANNED, // For the collector's own records.
    TAM_POOL_KINDS
};

enum { TAM_POOL_ALIGNMENT = 16 }; // Of every block, at least.

// Returns a zeroed block, or NULL if memory is exhausted. The alignment is a power of two.
void *tam_pool_alloc(enum tam_pool_kind kind, size_t bytes, size_t alignment);
void tam_pool_free(void *block);

// The usable bytes of a block, or 0 if `block` is not the start of an allocated one.
size_t tam_pool_size(const void *block);

// The start of the block that holds `address`, which lies in its first 64 KiB.
void *tam_pool_base(const void *address);

// The usable bytes of all allocated blocks, of both kinds.
size_t tam_pool_used_bytes(void);

typedef void tam_pool_visitor(const void *begin, const void *end, void *context);

// Reports word-aligned ranges that cover every scanned block; the rest of them is zeros. Needs the
// collector lock, and the ranges stay readable until it is released. Takes no lock itself.
void tam_pool_visit(tam_pool_visitor *visit, void *context);
