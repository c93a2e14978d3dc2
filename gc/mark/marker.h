// A marker: one thread's share of marking, and the ways to give it work.
//
// An object is marked when it is first found and scanned when it leaves a marker's stack. Two
// markers may find it at once; both then store the same state and scan it, which is harmless and
// cheaper than an atomic operation. Only if the program may be changing states too, by freeing
// objects while markers run beside it, do they compare and swap: see gc/alloc/edit.h.
#pragma once

#include "gc/heap/object.h"
#include "gc/mark/trail.h"
#include "gc/os/vector.h"

// A piece of work, mostly a marked object that is yet to be scanned. From the top: 36 bits for a
// granule, 20 for a count, and a byte for the object's shape or one of the tasks below.
typedef uint64_t tam_grey;

enum {
    TAM_GREY_WORDS = TAM_SHAPE_MASK + 1, // Scan `count` granules.
    TAM_GREY_CARDS,                      // Rescan those of `count` pages whose cards are set.
    TAM_GREY_COUNT_SHIFT = 8,
    TAM_GREY_GRANULE_SHIFT = 28,
    TAM_GREY_MAX_COUNT = 1 << 19,
};

// See tam_claim_in_series.
struct tam_host {
    size_t begin, granules;
};

// How the marking pipeline keeps the memory busy.
struct tam_feed {
    uint8_t objects; // In a batch.
    uint8_t fetched; // The first of those are asked for a turn ahead. The filter asks for the rest.
    uint8_t others_ahead; // A long or described object is asked for this many before its turn.
    uint8_t states_ahead; // About as many as can be looked up in the time that one takes to arrive.
};

struct tam_marker {
    TAM_VECTOR(tam_grey) stack;
    struct tam_feed feed;
    bool is_leader;        // It serves the program's thread that holds the collector lock.
    bool finds_mostly_new; // Few of the pointers seen lately led to marked objects.
    bool careful;          // It compares and swaps.
    unsigned steps_to_poll;
    unsigned lone_steps;   // Since its last poll: those that no other marker could have taken.
    size_t marked;         // Objects, ever. Others read it when the marker is idle.
    size_t asked;          // Likewise: see tam_work_asked.
    size_t last_link;      // The granule of the last described object that it met in a chain.
    ptrdiff_t last_stride; // Of the last long hop along a chain.
    struct tam_trail_walker walker;
    struct tam_host host;
    // If set, nothing is marked: each word that would be followed is passed here instead.
    void (*report)(struct tam_marker *marker, uintptr_t word, const void *slot);
};

// Which pointers keep an object alive.
enum tam_reach {
    TAM_REACH_HEAP,    // Those that the program's settings allow in objects and static data.
    TAM_REACH_ANYWHERE // Any pointer into the object, as on stacks.
};

struct tam_span {
    const tam_word *begin;
    const tam_word *end;
    enum tam_reach reach;
};

TAM_INLINE struct tam_span tam_span_between(const void *begin, const void *end,
                                            enum tam_reach reach)
{
    uintptr_t first = tam_align_up((uintptr_t)begin, sizeof(tam_word));
    uintptr_t last = tam_max(tam_align_down((uintptr_t)end, sizeof(tam_word)), first);
    return (struct tam_span){(const tam_word *)first, (const tam_word *)last, reach};
}

TAM_INLINE tam_grey tam_grey_at(size_t granule, unsigned shape)
{
    return granule << TAM_GREY_GRANULE_SHIFT | shape;
}

TAM_INLINE size_t tam_grey_granule(tam_grey grey)
{
    return grey >> TAM_GREY_GRANULE_SHIFT;
}

TAM_INLINE size_t tam_grey_count(tam_grey grey)
{
    return grey % (1U << TAM_GREY_GRANULE_SHIFT) >> TAM_GREY_COUNT_SHIFT;
}

TAM_INLINE unsigned tam_grey_shape(tam_grey grey)
{
    return (uint8_t)grey;
}

// The calling thread's marker while it takes part in marking, and otherwise NULL.
extern TAM_HIDDEN _Thread_local struct tam_marker *tam_my_marker;

// Maps the least stack with which marking can always finish.
bool tam_marker_init(struct tam_marker *marker);

// `slot` is where the word was found, or NULL.
void tam_mark_word(struct tam_marker *marker, uintptr_t word, const void *slot,
                   enum tam_reach reach);
void tam_mark_words_now(struct tam_marker *marker, const tam_word *begin, const tam_word *end,
                        enum tam_reach reach);
void tam_mark_words(struct tam_marker *marker, const tam_word *begin, const tam_word *end,
                    enum tam_reach reach);

// Reads the span before it returns. Its fields go in registers, as copying them stalls.
TAM_INLINE void tam_mark_span_now(struct tam_marker *marker, struct tam_span span)
{
    tam_mark_words_now(marker, span.begin, span.end, span.reach);
}

// For a root. May leave it to be read, by any marker, later in the same pause.
TAM_INLINE void tam_mark_span(struct tam_marker *marker, struct tam_span span)
{
    tam_mark_words(marker, span.begin, span.end, span.reach);
}

// Returns the top of the stack, with room above it for at least a page's objects.
tam_grey *tam_marker_make_room(struct tam_marker *marker);

// Queues a task for `count` granules or pages, in as many pieces as it takes.
void tam_marker_push_task(struct tam_marker *marker, unsigned task, size_t granule, size_t count);

// Counts work towards the marker's next look at what the others want. A step is about one object.
void tam_marker_count_steps(struct tam_marker *marker, size_t steps);

// Works until the marker's own stack is empty, which a poll may make it.
void tam_marker_trace(struct tam_marker *marker);
// Only while few objects wait, all short, and no poll is due. So the work need not be open.
void tam_marker_trace_a_few(struct tam_marker *marker);
