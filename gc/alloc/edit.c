#include "gc/alloc/edit.h"

#include "gc/heap/sweep.h"
#include "gc/mark/dirty.h"
#include "gc/mark/work.h"
#include "gc/process/fork.h"

// Waiting for the markers takes microseconds each time, while careful marking is up to half as
// fast. After this many edits between two pauses, the second is likely to be cheaper.
enum { MOST_WAITS = 64 };

bool tam_edits_are_closed;

static bool marking;
static unsigned waits;

bool tam_edit_begin(void)
{
    tam_fork_catch_up(); // Or it would wait for helpers that are gone.
    tam_lock(&tam_collector_lock);
    if (marking && tam_edits_are_closed)
        tam_work_set_careful(true);
    tam_lock(&tam_heap_lock);
    tam_sweep_dismiss_helpers();
    // A program that only reuses freed cells would otherwise never get the sweep over with.
    tam_sweep_step(TAM_SWEEP_STEP_PAGES);
    return true;
}

void tam_edit_end(const bool *unused)
{
    (void)unused;
    if (tam_edits_are_closed) {
        // Under a write barrier the way stays closed, so that each reuse of a cell is noted.
        if (marking ? ++waits >= MOST_WAITS : !tam_sweeping)
            __atomic_store_n(&tam_edits_are_closed, tam_barrier != TAM_BARRIER_ABSENT,
                             __ATOMIC_RELEASE);
        else if (marking)
            tam_work_set_careful(false);
    }
    tam_unlock(&tam_heap_lock);
    tam_unlock(&tam_collector_lock);
}

void tam_edits_close_for_marking(void)
{
    tam_assert_held(&tam_heap_lock);
    tam_edits_are_closed = marking = true;
    waits = 0;
}

void tam_edits_close_for_sweeping(void)
{
    tam_edits_are_closed = true;
    marking = false;
    for (const struct tam_cache *cache = tam_caches; cache; cache = cache->next)
        if (cache->editing)
            tam_sweep_page_now(tam_page_of(cache->editing));
}

bool tam_edits_meet_markers(void)
{
    tam_assert_held(&tam_collector_lock);
    return marking;
}

void tam_edits_forget_markers(void)
{
    marking = false;
}

bool tam_edits_would_hinder_markers(void)
{
    return __atomic_load_n(&marking, __ATOMIC_RELAXED) &&
           __atomic_load_n(&tam_edits_are_closed, __ATOMIC_RELAXED);
}
