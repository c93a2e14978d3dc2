// Editing: changing the state of an object on a page that the thread does not own, as freeing it,
// reusing its cell or changing its attributes does.
//
// Two parts of a collection write states with plain stores while the program runs, and would undo
// an edit: markers, a byte at a time, and the sweep, a vector at a time. So each pause that leaves
// either under way closes the lock-free way to edit, and edits go through TAM_EDIT_SCOPE instead.
// That excludes the sweep and its helpers, and makes markers compare and swap. It reopens the way
// once the sweep is over, or once edits are frequent enough that markers had better stay careful.
// Reusing a binned cell stays open during marking: no marker writes the state of one.
//
// A pause can catch a thread between finding the way open and its store. Before marking that is
// harmless: the object is in the thread's registers, so the pause marks it and no marker writes its
// state again. Before a sweep, the pause sweeps the page that the thread has announced.
//
// A handler on a dozing thread could go on with an edit during the pause. So the way is closed
// before each stop, and a thread that has already found it open is woken and parked.
#pragma once

#include "gc/alloc/cache.h"
#include "gc/os/delay.h"

enum tam_edits { TAM_EDITS_FREE = 1, TAM_EDITS_REUSE = 2, TAM_EDITS_ALL = 3 };

// Those for which the lock-free way is closed.
extern TAM_HIDDEN uint8_t tam_closed_edits;

TAM_INLINE void tam_edit_finish(struct tam_cache *cache)
{
    tam_compiler_barrier();
    cache->editing = NULL;
}

// If this returns true, the thread may make that edit to the cell without a lock, and then calls
// tam_edit_finish.
TAM_INLINE bool tam_edit_announce(struct tam_cache *cache, const void *cell, enum tam_edits edit)
{
    cache->editing = cell;
    tam_compiler_barrier();
    bool is_open = !(__atomic_load_n(&tam_closed_edits, __ATOMIC_ACQUIRE) & edit);
    tam_hand_over_point();
    if (tam_likely(is_open))
        return true;
    tam_edit_finish(cache);
    return false;
}

bool tam_edit_begin(void);
void tam_edit_end(const bool *unused);

// Holds the collector lock and the heap lock, and allows edits, until the enclosing block ends.
#define TAM_EDIT_SCOPE()                                                                           \
    const bool edit_scope __attribute__((cleanup(tam_edit_end), unused)) = tam_edit_begin()

// Before a stop, or for a write barrier that has just been turned on. Needs the collector lock.
TAM_INLINE void tam_edits_close(void)
{
    __atomic_store_n(&tam_closed_edits, TAM_EDITS_ALL, __ATOMIC_RELAXED);
}

// At the end of a pause that has marked from all roots, or has begun a sweep.
void tam_edits_close_for_marking(void);
void tam_edits_close_for_sweeping(void);

// Whether markers may be at work. Only a pause makes it true.
bool tam_edits_meet_markers(void);
// For a pause that has abandoned marking.
void tam_edits_forget_markers(void);

// Whether an edit would slow the markers down now. Takes no lock.
bool tam_edits_would_hinder_markers(void);
