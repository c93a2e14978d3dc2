// A marking in which malloc's blocks are no roots but objects, to find those that are lost.
//
// A pointer to any byte of a block, or just past it, reaches it. The roots are the collector's, all
// other memory that the program could have written, and the words that it has given to epoll. The
// collected heap is such memory, so even a dead object keeps a block.
#pragma once

#include "gc/os/vector.h"
#include "roots/roots.h"

struct tam_malloc_block {
    char *begin;    // NULL for none.
    size_t bytes;   // As asked for if that is known, and otherwise usable.
    uint32_t stack; // From its tag, or 0.
};

// All zeros to start with. The caller frees the vector, whatever the outcome.
struct tam_malloc_trace {
    // Takes the place of tam_malloc_visit_roots, if the caller sets it.
    bool (*visit_roots)(tam_root_visitor *visit, void *context);

    TAM_VECTOR(struct tam_malloc_block) lost; // In address order.
    size_t root_bytes;
    // False if a block may only seem lost: some thread ran on, or an io_uring may hold its address.
    bool is_exact;
};

// Initialises the collector, stops the threads and marks. Then it calls `look`, unless that is
// NULL, before they resume. No lock may be held. Returns false if the threads could not be stopped,
// a root could not be read or memory ran out.
bool tam_malloc_trace(struct tam_malloc_trace *trace,
                      void (*look)(struct tam_malloc_trace *trace, void *context), void *context);

// The rest is for `look`. The program may have protected pages in a block of 4 KiB or more.

// The block in use that the word reaches.
struct tam_malloc_block tam_malloc_block_reached_by(tam_word word);

// Reports the roots again. Mappings and epoll's words count as TAM_ROOT_RANGE, and come last. Some
// memory is reported twice.
bool tam_malloc_visit_roots(tam_root_visitor *visit, void *context);
