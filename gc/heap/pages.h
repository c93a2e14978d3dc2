// Free pages: who gets them, and when the system gets them back. Needs the collector lock.
//
// Requests take the lowest run that fits and the system gets the highest pages, so memory that is
// in use stays compact and resident pages are used first.
#pragma once

#include "gc/heap/space.h"

// In bytes.
struct tam_footprint {
    size_t used;     // In blocks.
    size_t resident; // In blocks, or free but not yet given back.
    size_t extent;   // The most that `resident` has been.
    size_t reach;    // The end of the highest page taken since tam_pages_release_unreached.
    size_t limit;    // On `used` and `resident`.
};

extern TAM_HIDDEN struct tam_footprint tam_footprint;

// Outside [stale_begin, stale_end) the pages read as zeros.
struct tam_grant {
    size_t page;
    size_t stale_begin;
    size_t stale_end;
};

// Returns the first of `count` pages, or 0 at the limit or if the system refuses.
size_t tam_pages_take_one(void);
struct tam_grant tam_pages_take(size_t count);
// Takes exactly these pages, if they are free.
struct tam_grant tam_pages_take_at(size_t page, size_t count);

void tam_pages_give(size_t page, size_t count);

// Maps enough that `bytes` more could be taken.
bool tam_pages_reserve(size_t bytes);

// Gives free pages back to the system until at most `bytes` are resident.
void tam_pages_release_down_to(size_t bytes);
// The same, but only pages that no request has got as far as since the last call.
void tam_pages_release_unreached(size_t bytes);
