// Restless pages: those on which a new object can appear while the world is stopped.
//
// A stop may hold a dozing thread without its answer. A handler may start on it after marking has
// been found undisturbed, and jump back into an allocation that an earlier signal had interrupted.
// So on that thread's pages a pause stores only states that are not free, one at a time, and kills
// only cells that were there before that finding. A page is restless until it is disowned.
//
// All of it needs the heap lock.
#pragma once

#include "gc/heap/bitmap.h"

void tam_restless_add(size_t page, size_t pages);
// For any pages that are being disowned.
void tam_restless_remove(size_t page, size_t pages);

// Before the finding: gives the cells that have no colour the one that means unmarked.
void tam_restless_condemn(void);

// After it, for a cell that starts on this page.
TAM_INLINE bool tam_sweep_will_kill(size_t page, unsigned state)
{
    return !(state & tam_space.colour) &&
           ((state & TAM_UNCOLLECTABLE) || !tam_bitmap_test(TAM_BITMAP_RESTLESS, page));
}

// Kills those cells, and returns the granules of the others.
size_t tam_restless_cull(size_t page);

// Takes the colour from the page's collectable cells.
void tam_restless_erase_marks(size_t page);
