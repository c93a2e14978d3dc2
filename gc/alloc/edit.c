#include "gc/alloc/edit.h"

#include "gc/heap/sweep.h"
#include "gc/mark/dirty.h"
#include "gc/mark/work.h"
#include "gc/os/system.h"
#include "gc/process/fork.h"

// Waiting for the markers takes some microseconds each time, while careful marking is about half as
// fast. If this many edits come within MOST_WAITS_NS, staying careful is likely to be cheaper.
enum { MOST_WAITS = 64 };
#define MOST_WAITS_NS TAM_NS_PER_MS

uint8_t tam_closed_edits;

static bool marking;

static bool are_frequent(void)
{
    static unsigned waits;
    static uint64_t since_ns;
    if (++waits % MOST_WAITS)
        return false;
    uint64_t before_ns = since_ns;
    since_ns = tam_now_ns();
    return since_ns - before_ns < MOST_WAITS_NS;
}

// Under a write barrier every way stays closed, so that each reuse of a cell is noted.
static void close_only(enum tam_edits edits)
{
    __atomic_store_n(&tam_closed_edits, tam_barrier == TAM_BARRIER_ABSENT ? edits : TAM_EDITS_ALL,
                     __ATOMIC_RELEASE);
}

bool tam_edit_begin(void)
{
    tam_fork_catch_up(); // Or it would wait for helpers that are gone.
    tam_lock(&tam_collector_lock);
    if (marking && tam_closed_edits)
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
    if (tam_closed_edits) {
        if (marking ? are_frequent() : !tam_sweeping)
            close_only(0);
        else if (marking)
            tam_work_set_careful(false);
    }
    tam_unlock(&tam_heap_lock);
    tam_unlock(&tam_collector_lock);
}

void tam_edits_close_for_marking(void)
{
    tam_assert_held(&tam_heap_lock);
    close_only(TAM_EDITS_FREE);
    marking = true;
}

void tam_edits_close_for_sweeping(void)
{
    close_only(TAM_EDITS_ALL);
    marking = false;
    for (const struct tam_cache *cache = tam_caches; cache; cache = cache->next)
        if (cache->editing)
            tam_sweep_page_now(tam_page_of(cache->editing));
}

bool tam_edits_meet_markers(void)
{
    return tam_load_relaxed(marking);
}

void tam_edits_forget_markers(void)
{
    tam_store_relaxed(marking, false);
}

bool tam_edits_would_hinder_markers(void)
{
    return tam_edits_meet_markers() && __atomic_load_n(&tam_closed_edits, __ATOMIC_RELAXED);
}
