// Free pages: who gets them, and when the system gets them back. Needs the heap lock.
//
// Requests take the lowest run that fits and the system gets the highest pages, so memory that is
// in use stays compact and resident pages are used first.
#pragma once

#include "gc/heap/space.h"

// In bytes.
struct tam_footprint {
    size_t used;     // Pages that are not free.
    size_t resident; // Those, and the free ones that have not been given back.
    size_t extent;   // The most that `resident` has been.
    size_t limit;    // On `used` and `resident`.
    size_t reach;    // A page: the end of the highest one taken since this was last reset.
};

extern TAM_HIDDEN struct tam_footprint tam_footprint;

// `page` is 0 at the limit, or if the system refuses. Outside [stale_begin, stale_end) the pages
// read as zeros.
struct tam_grant {
    size_t page;
    size_t pages;
    size_t stale_begin;
    size_t stale_end;
    size_t eager_pages; // This many of a large object's are to be made resident at once.
};

// Takes the lowest run of at least `least` pages, and no more than `most` of it.
struct tam_grant tam_pages_take(size_t least, size_t most);
// Takes exactly these pages, if they are free.
struct tam_grant tam_pages_take_at(size_t page, size_t count);

void tam_pages_give(size_t page, size_t count);

// Whether all of a chunk is free, and none resident.
bool tam_pages_are_untouched(size_t chunk);
// Keeps such a chunk from all requests, until it is restored as resident.
void tam_pages_withhold(size_t chunk);
void tam_pages_restore(size_t chunk);

// Maps enough that `bytes` more could be taken.
bool tam_pages_reserve(size_t bytes);

// Gives free pages back to the system, but none below `floor`, until at most `bytes` are resident.
void tam_pages_release_above(size_t floor, size_t bytes);
