// Runs: a thread's private supply of free space for one kind.
//
// A run owns a few stretches of pages. It goes through the holes between their survivors in address
// order, and hands out cells of any size from each by moving a cursor. So objects that are made
// together lie together. Where the holes are too small for that, it sorts them as scraps. The
// cursor and the way to take a short cell are public, in gc/tamis_alloc.h.
//
// Invariants:
//   - Only the owning thread touches a run until it is dead, so allocation takes no lock. Those of
//     gc/alloc/commons.h belong to whoever has the heap lock.
//   - cursor <= limit <= ready <= end, and no granule in [cursor, end) has a state.
//   - If the kind is cleared, [cursor, ready) is zero.
//   - A collection never takes a run's pages from it, and only ever turns cells into free space. So
//     the owner may be stopped between any two instructions.
#pragma once

#include "gc/heap/holes.h"
#include "gc/heap/object.h"
#include "gc/heap/scraps.h"
#include "gc/heap/vacancies.h"
#include "gc/os/bytes.h"

#include <gc/tamis_alloc.h>

static_assert(TAMIS_INLINE_LIMIT == (TAM_LENGTH_LONG - 1) * TAM_GRANULE, "inline cells are short");

// Each kind has a run of each tier. A request that would pass over too many holes that are too
// small for it goes to the next tier, and leaves them for smaller ones.
enum tam_tier {
    TAM_TIER_BRIEF, // Prefers empty pages. Short cells that should die young start here.
    TAM_TIER_SHORT, // Takes any vacancy. Other short cells start here.
    TAM_TIER_LONG,  // Takes roomy ones. Long cells start here,
    TAM_TIER_FRESH, // unless they should die young. This one prefers empty pages.
    TAM_TIERS
};

enum {
    // A run starts with one page, so that an idle thread holds little, and doubles its claims up to
    // this many.
    TAM_RUN_MOST_PAGES = 256,
    TAM_RUN_STRETCHES = 32,
    // Cleared at once: enough to pay for the call, and little enough to stay in the nearest cache.
    TAM_RUN_CLEARED_BYTES = 2048,
};

struct tam_run {
    struct tamis_hole *hole; // `own_hole`, or one that the inline allocator can reach.
    char *ready;
    char *end;
    uint8_t state; // Of a new object, less its length.
    bool cleared;
    uint8_t kind;
    uint8_t tier;
    uint8_t next_hole;
    uint8_t hole_count;
    uint8_t next_stretch;
    uint8_t stretch_count;
    size_t wasted; // Bytes that were claimed but passed over, and are not yet in the ledger.
    size_t credit; // How many bytes of holes it may pass over for a request.
    struct tamis_hole own_hole;
    struct tam_scraps scraps; // Or in the last two tiers, gc/heap/remnants.h.
    uintptr_t ahead;          // What is still to be fetched of where the next scraps will be.
    uintptr_t ahead_end;

    // The current stretch.
    char *base;
    struct tam_hole_search search;
    uint16_t claim_pages; // What the next claim asks for.
    struct tam_hole holes[TAM_MOST_HOLES];

    struct tam_stretch stretches[TAM_RUN_STRETCHES]; // Change only under the heap lock.

    // The heap profile's: see gc/alloc/sampler.h.
    char *sample_point;
    char *sampled_up_to;
};

// For a zeroed run. `hole` may be NULL.
void tam_run_init(struct tam_run *run, unsigned kind, enum tam_tier tier, struct tamis_hole *hole);

TAM_INLINE bool tam_run_fits(const struct tam_run *run, size_t bytes)
{
    return bytes <= (size_t)(run->hole->limit - run->hole->cursor);
}

// For a cell that fits.
TAM_INLINE void *tam_run_take(struct tam_run *run, unsigned size_class, size_t bytes,
                              uintptr_t state_bias)
{
    if (size_class >= TAM_LENGTH_LONG) {
        *tam_class_at(tam_granule_of(run->hole->cursor)) = (uint8_t)size_class;
        // A marker that took an old class for this cell's would look for its layout elsewhere.
        __atomic_thread_fence(__ATOMIC_RELEASE);
    }
    return tamis_hole_take_(run->hole, bytes, state_bias, run->state | tam_length_for(size_class));
}

// Making scraps writes to dozens of lines at once, more than the processor can wait for together.
// So each scrap that is taken asks for a little of the memory where the next ones will be.
TAM_INLINE char *tam_run_take_scrap(struct tam_run *run, size_t granules)
{
    char *cell = tam_scraps_take(&run->scraps, granules);
    __builtin_prefetch((const void *)run->ahead);
    __builtin_prefetch((const void *)(run->ahead + TAM_CACHE_LINE));
    run->ahead = tam_min(run->ahead + 2 * (size_t)TAM_CACHE_LINE, run->ahead_end);
    return cell;
}

// Moves the cursor up to a multiple of a power of two, where there is room for that.
TAM_INLINE void tam_run_align(struct tam_run *run, size_t alignment)
{
    run->hole->cursor = (char *)tam_align_up((uintptr_t)run->hole->cursor, alignment);
}

// Raises the limit, for a request that fits before `end`.
TAM_INLINE void tam_run_make_ready(struct tam_run *run, size_t bytes)
{
    char *ready = run->end;
    if (run->cleared) {
        size_t room = (size_t)(run->end - run->hole->cursor);
        ready = run->hole->cursor + tam_min(room, bytes + TAM_RUN_CLEARED_BYTES);
        if (ready <= run->ready)
            ready = run->ready;
        else
            tam_clear(run->ready, (size_t)(ready - run->ready));
        // A marker that sees a new object's state must not read an old descriptor from its cell.
        __atomic_thread_fence(__ATOMIC_RELEASE);
    }
    run->hole->limit = run->ready = ready;
}

// A hole is too short for the processor to fetch ahead by itself, and only its first
// line was asked for when it was listed. Inline, or GCC drops the call as having no effect.
TAM_INLINE void tam_run_fetch_coming_hole(const struct tam_run *run)
{
    enum { LINES = 8 };
    struct tam_hole hole = run->holes[tam_min(run->next_hole + 1, run->hole_count - 1)];
    size_t last = (size_t)(hole.end - hole.begin) * TAM_GRANULE - 1;
#pragma GCC unroll 8
    for (size_t line = 1; line <= LINES; line++)
        __builtin_prefetch(run->base + hole.begin * TAM_GRANULE +
                           tam_min(line * TAM_CACHE_LINE, last));
}

TAM_INLINE void tam_run_enter_next_hole(struct tam_run *run)
{
    struct tam_hole hole = run->holes[run->next_hole++];
    run->wasted += (size_t)(run->end - run->hole->cursor);
    run->hole->cursor = run->hole->limit = run->ready = run->base + hole.begin * TAM_GRANULE;
    run->end = run->base + hole.end * TAM_GRANULE;
    tam_run_fetch_coming_hole(run);
}

// The common case of tam_run_find, for a short cell: the rest of this hole, or else the next one.
TAM_INLINE bool tam_run_find_near(struct tam_run *run, size_t bytes)
{
    size_t room = (size_t)(run->end - run->hole->cursor);
    if (room < bytes) {
        const struct tam_hole *next = &run->holes[run->next_hole];
        if (run->next_hole == run->hole_count ||
            (size_t)(next->end - next->begin) * TAM_GRANULE < bytes)
            return false;
        tam_run_enter_next_hole(run);
    }
    tam_run_make_ready(run, bytes);
    return true;
}

enum tam_finding {
    TAM_FOUND,
    TAM_TOO_FINE, // The request should go to the next tier.
    TAM_USED_UP,  // The run needs a claim.
};

// Moves on until a cell of this size fits. If `insists`, no hole is too small to look at, and the
// result is never TAM_TOO_FINE. Takes no lock.
enum tam_finding tam_run_find(struct tam_run *run, size_t bytes, bool insists);

// The rest needs the heap lock.

// An estimate can be read without it.
extern TAM_HIDDEN struct tam_runs {
    size_t owners; // Those that own any pages,
    size_t pages;  // and all that they own.
} tam_runs;

// Gives a run that owns nothing at most `most_pages`, or else enough for two cells of `bytes`.
// Returns the bytes that are free in them, or 0 if memory is exhausted. If the pages are empty, one
// such cell fits. `room` is what will be allocated before the next collection.
size_t tam_run_claim(struct tam_run *run, size_t bytes, size_t most_pages, size_t room);

// Gives up all pages, and adds what was left in them to `wasted`.
void tam_run_abandon(struct tam_run *run);
