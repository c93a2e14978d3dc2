// Arenas: the parts of the pool that one thread at a time works on, and that nobody waits for.
//
// The holder of an arena may be stopped by a collection, interrupted by a signal or lost in a fork.
// So an allocation takes another arena if its own is held, and makes one if all are; a block whose
// arena is held is left in its inbox, for the holder to free.
#pragma once

#include "gc/heap/pool_span.h"
#include "gc/heap/pool_supply.h"

struct tam_pool_arena {
    // Any thread may use these, atomically.
    struct tam_pool_arena *next;
    enum tam_pool_kind kind;
    bool held;
    unsigned users; // The threads that prefer it.
    void **inbox;   // Withdrawn blocks, linked through their first word.

    // The rest is the holder's. Others may read the counts, which are then only estimates.
    size_t used_bytes;
    uint64_t random;
    struct tam_pool_link vacant_spans[TAM_POOL_CLASSES];
    unsigned open_spans[TAM_POOL_CLASSES];
    struct tam_pool_supply supply;
};

// A list that only grows, at its end.
struct tam_pool_arena *tam_pool_arena_after(enum tam_pool_kind kind, struct tam_pool_arena *arena);

#define TAM_FOR_EACH_ARENA(arena, kind)                                                            \
    for (struct tam_pool_arena * (arena) = NULL; ((arena) = tam_pool_arena_after(kind, arena));)

// Counts the calling thread as a user of the arena that has fewest. NULL if memory is exhausted.
struct tam_pool_arena *tam_pool_arena_join(enum tam_pool_kind kind);
void tam_pool_arena_quit(struct tam_pool_arena *arena);

// `preferred` may be NULL. Returns NULL if memory is exhausted.
struct tam_pool_arena *tam_pool_arena_hold(enum tam_pool_kind kind,
                                           struct tam_pool_arena *preferred);
void tam_pool_arena_leave(struct tam_pool_arena *arena);

// These two are for the holder.

// Takes up to `count` cells, and stores them downwards from just below `top`. Returns how many.
size_t tam_pool_arena_take_cells(struct tam_pool_arena *arena, size_t size_class, size_t count,
                                 void **top);
// A block of any size. A cell is still sealed.
struct tam_pool_grant tam_pool_arena_take(struct tam_pool_arena *arena, size_t bytes,
                                          size_t alignment);

// A block as an address leads to it.
struct tam_pool_block {
    char *begin; // NULL for none.
    size_t bytes;
    struct tam_pool_chunk *chunk;
    struct tam_pool_span *span; // NULL unless it is a cell.
};

// The allocated block that contains the address. Needs the collector lock, unless the caller owns
// the block.
struct tam_pool_block tam_pool_block_around(const void *address);
// The allocated block that starts at any address.
struct tam_pool_block tam_pool_block_at(const void *address);

// Marks a block as freed, and returns false if it was already.
bool tam_pool_block_withdraw(struct tam_pool_block block);
// Undoes that for a block of a shared chunk's pages, and returns it.
char *tam_pool_block_enter(char *begin, size_t bytes);
// Frees a withdrawn block.
void tam_pool_block_return(struct tam_pool_block block);
// Frees sealed cells of one size and any arenas. Overwrites the array.
void tam_pool_cells_return(void **cells, size_t count);

// Gives a block that is no cell another size without copying, and returns its address, which may
// have changed. Returns NULL if it stays as it was.
char *tam_pool_block_resize(struct tam_pool_block block, size_t bytes);

// Gives back the idle memory of the arenas that are not held, and returns whether there was any.
bool tam_pool_trim(enum tam_pool_kind kind);
