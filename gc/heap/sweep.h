// Sweeping reads and writes only the side tables. It frees empty pages and lists those with room;
// a dead object's memory is first touched when a run gets to it. Needs the heap lock.
//
// A sweep begins in the pause that ends marking, and goes on in steps, in address order, while the
// program runs. It kills every cell that lacks the heap's colour, as a new object does too. So
// until a page has been swept, no new object may start on it.
#pragma once

#include "gc/heap/object.h"

enum tam_sweep {
    TAM_SWEEP_FULL,
    TAM_SWEEP_YOUNG,     // Only touched pages can hold dead objects.
    TAM_SWEEP_HAND_FREED // Without marking: no object dies.
};

// Sweeping this many pages takes some tens of microseconds.
enum { TAM_SWEEP_STEP_PAGES = 2048 };

// In bytes.
struct tam_census {
    size_t scanned; // In allocated cells, like the next.
    size_t leaf;
    size_t exposed;   // Of the scanned: those that a young collection would have to rescan.
    size_t stranded;  // Free, but on pages too full to be worth allocating from.
    size_t new_large; // Large survivors that no sweep has met before.
    size_t visits;    // Pages of cells with survivors, and large survivors.
};

TAM_INLINE size_t tam_census_total(struct tam_census census)
{
    return census.scanned + census.leaf;
}

// Whether a sweep is under way. May be read without the lock, as a hint.
extern TAM_HIDDEN bool tam_sweeping;

// Sweeps the pages that threads own, which for all but TAM_SWEEP_HAND_FREED must be stopped. If
// `thrifty`, even a page's last free granule will be offered for allocation.
void tam_sweep_begin(enum tam_sweep sweep, bool thrifty);

// Sweeps a page of cells out of turn, if it is one and has not been. Its room is not offered.
void tam_sweep_page_now(size_t page);

// Goes on through about this many pages, if a sweep is under way.
void tam_sweep_step(size_t pages);

TAM_INLINE void tam_sweep_finish(void)
{
    tam_sweep_step(SIZE_MAX);
}

// Lets helpers do most of the sweep's work: see gc/heap/tally.h.
void tam_sweep_welcome_helpers(void);
// Does one piece of that work, and returns false if none was left. Needs no lock.
bool tam_sweep_help(void);
// Before a state changes on a page that may be unswept: waits for them, and keeps them away.
void tam_sweep_dismiss_helpers(void);
// In a forked child. What they had half done is done again.
void tam_sweep_forget_helpers(void);

// What the last sweep that followed marking found, once it is over.
struct tam_census tam_sweep_census(void);

// After marking was cut short: makes every collectable object young again. Threads are stopped.
void tam_sweep_erase_marks(void);
