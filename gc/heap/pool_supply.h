// An arena's memory: where its pages and private chunks come from, and when they go back.
//
// What is freed stays idle for a while, since touching it anew costs far more than allocating. An
// arena keeps a share of what it uses, and malloc's also as much as they have lately had to take
// back from the system. Idle memory adds little to a peak: it goes as other memory is touched.
//
// A private chunk keeps the pages that it has had when it gets a smaller block, or its block
// shrinks. So blocks of varying sizes go round in the same few mappings.
//
// All of this is for the holder of the arena.
#pragma once

#include "gc/heap/pool_huge.h"
#include "gc/heap/pool_space.h"

enum { TAM_POOL_ROOMS = 36 };

// All zeros to start with, but for the first two.
struct tam_pool_supply {
    struct tam_pool_arena *arena;
    bool is_for_malloc;
    size_t taken_bytes;
    size_t idle_bytes;
    size_t peak_bytes;     // Of those two together.
    size_t kept_bytes;     // Idle memory that has proved worth keeping.
    size_t released_bytes; // Lately, and not yet taken back.
    uint64_t released_ns;
    struct tam_pool_density density;
    uint64_t rooms; // A bit for each of the next lists that may have a member.
    struct tam_pool_link chunks_by_room[TAM_POOL_ROOMS];
    struct tam_pool_link chunks_with_span;
    struct tam_pool_link idle_chunks;  // Shared ones, those that were given pages last at the end.
    struct tam_pool_link spare_chunks; // Private ones without a block, likewise.
    struct tam_pool_link slack_chunks; // Private ones with idle pages after their block, likewise.
    struct tam_pool_link retired_chunks;
};

struct tam_pool_grant {
    char *begin;        // NULL if memory is exhausted.
    size_t stale_bytes; // What comes after these is zero.
};

// A span's pages. If `is_in_demand`, all of them are likely to be touched soon.
char *tam_pool_supply_span(struct tam_pool_supply *supply, bool is_in_demand);
// Pages of a shared chunk.
struct tam_pool_grant tam_pool_supply_pages(struct tam_pool_supply *supply, size_t count,
                                            size_t alignment_pages);
// Takes these very pages, if they are free.
bool tam_pool_supply_pages_at(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk,
                              size_t page, size_t count);
void tam_pool_supply_return_pages(struct tam_pool_supply *supply, const char *begin, size_t count);

// A private chunk's block, yet to be entered. Its size is whole pages.
struct tam_pool_grant tam_pool_supply_private(struct tam_pool_supply *supply, size_t bytes,
                                              size_t alignment);
// Gives an entered block another size without copying. Returns its address, which may have changed,
// or NULL if it stays as it was.
char *tam_pool_supply_resize(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk,
                             size_t bytes);
// For a block of `bytes` that has been withdrawn.
void tam_pool_supply_return_private(struct tam_pool_supply *supply, struct tam_pool_chunk *chunk,
                                    size_t bytes);

// From now on malloc's chunks are unmapped or moved under this lock. Any thread may call it.
void tam_pool_supply_respect(struct tam_lock *collector_lock);

// Gives back all idle memory, and returns whether there was any.
bool tam_pool_supply_trim(struct tam_pool_supply *supply);
// Unmaps the retired chunks, unless a collection may be reading them.
void tam_pool_supply_unmap_retired(struct tam_pool_supply *supply);
