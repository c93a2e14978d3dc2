// A marker: one thread's share of a marking phase, and the ways to give it work.
//
// An object is marked when it is first found and scanned when it leaves a marker's stack. Two
// markers may find it at once; both then store the same state and scan it, which is harmless and
// cheaper than an atomic operation.
#pragma once

#include "gc/heap/block.h"
#include "gc/os/vector.h"

// A marked object that is yet to be scanned: its offset in the heap, above a byte for its shape.
typedef uintptr_t tam_grey;

struct tam_marker {
    TAM_VECTOR(tam_grey) stack;
    bool is_leader;        // The thread that runs the collection.
    bool finds_mostly_new; // Few of the pointers seen lately led to marked objects.
    unsigned steps_to_poll;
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

enum { TAM_GREY_SHAPE_BITS = 8 };

TAM_INLINE tam_grey tam_grey_at(uintptr_t heap_offset, unsigned shape)
{
    return heap_offset >> TAM_GRANULE_SHIFT << (TAM_GRANULE_SHIFT + TAM_GREY_SHAPE_BITS) | shape;
}

TAM_INLINE uintptr_t tam_grey_offset(tam_grey grey)
{
    return grey >> TAM_GREY_SHAPE_BITS;
}

TAM_INLINE unsigned tam_grey_shape(tam_grey grey)
{
    return (uint8_t)grey;
}

// The calling thread's marker while it takes part in a marking phase, and otherwise NULL.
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

// May leave the span to be read, by any marker, during the next drain.
TAM_INLINE void tam_mark_span(struct tam_marker *marker, struct tam_span span)
{
    tam_mark_words(marker, span.begin, span.end, span.reach);
}

// Queues a marked object for scanning.
void tam_marker_push(struct tam_marker *marker, const void *object, unsigned shape);

// Scans until the marker's own stack is empty.
void tam_marker_trace(struct tam_marker *marker);
