// The pacer and the choice of young collections, connected to the real heap and settings.
// Needs the collector lock.
#pragma once

#include "gc/cycle/report.h"
#include "gc/heap/pages.h"
#include "gc/policy/pacer.h"

enum tam_young_mode { TAM_YOUNG_AUTO, TAM_YOUNG_OFF, TAM_YOUNG_ALWAYS };

struct tam_schedule {
    struct tam_pacer pacer;
    enum tam_young_mode young_mode;
    bool next_is_young;
    bool manual_only;   // GC_set_disable_automatic_collection
    bool wants_helpers; // Read without the lock.
    size_t least_budget;
    size_t soft_limit;
    size_t outside;    // Memory that objects own outside the heap.
    size_t registered; // What links and finalizers have added since the last full collection.
    size_t dropped;    // Freed by hand, but of no use until the next sweep.
};

extern TAM_HIDDEN struct tam_schedule tam_schedule;

// After the settings that the pacer depends on have changed.
void tam_schedule_refresh(void);

// Lets the heap reach this size before any collection. False if it is more than can be had.
bool tam_schedule_promise(size_t bytes);

bool tam_schedule_collection_is_due(size_t request);

TAM_INLINE size_t tam_schedule_used(void)
{
    return tam_footprint.used + tam_schedule.outside + tam_schedule.registered;
}

// Whether to collect before giving the program this much more memory.
TAM_INLINE bool tam_schedule_is_due(size_t request)
{
    return tam_unlikely(
               tam_pacer_is_due(&tam_schedule.pacer, request, tam_schedule_used() + request)) &&
           tam_schedule_collection_is_due(request);
}

// What can be allocated before a collection is due.
TAM_INLINE size_t tam_schedule_room(void)
{
    const struct tam_pacer *pacer = &tam_schedule.pacer;
    return tam_max(tam_saturating_sub(pacer->budget, pacer->spent),
                   tam_saturating_sub(pacer->retained, tam_schedule_used()));
}

TAM_INLINE void tam_schedule_spend(size_t bytes)
{
    tam_schedule.pacer.spent += bytes;
}

// For memory beside the heap that a collection can free.
TAM_INLINE void tam_schedule_spend_on_tables(size_t bytes)
{
    tam_schedule.registered += bytes;
    tam_schedule_spend(bytes);
}

TAM_INLINE void tam_schedule_refund(size_t bytes)
{
    tam_schedule.pacer.spent = tam_saturating_sub(tam_schedule.pacer.spent, bytes);
}

void tam_schedule_drop_outside(size_t bytes);

// With threads stopped: whether this collection can be young, if it may.
bool tam_schedule_begin_collection(bool may_be_young);
// With threads still stopped, after sweeping.
void tam_schedule_plan_next(const struct tam_report *report, bool requested);
// After a collection could not finish.
void tam_schedule_postpone(void);
enum tam_release {
    TAM_RELEASE_IDLE,  // What the pacer does not want and the program has not used for a while.
    TAM_RELEASE_SPARE, // What the pacer does not want.
    TAM_RELEASE_ALL,
};

// With threads running again.
void tam_schedule_release_memory(enum tam_release release);
