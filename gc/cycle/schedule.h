// The policies of gc/policy, connected to the real heap, clock and settings.
// Needs the collector lock, except where noted.
#pragma once

#include "gc/cycle/report.h"
#include "gc/heap/pages.h"
#include "gc/policy/pacer.h"
#include "gc/policy/stalls.h"

enum tam_young_mode { TAM_YOUNG_AUTO, TAM_YOUNG_OFF, TAM_YOUNG_ALWAYS };

struct tam_schedule {
    struct tam_pacer pacer;
    // Since the last collection's marking.
    ptrdiff_t spent;        // On the heap and outside memory. Atomic.
    size_t spent_on_tables; // On links and finalizers.
    size_t next_attention;  // See tam_pace_is_due. Atomic.
    bool next_is_young;
    bool protects_old; // Young collections may follow the next. See gc/cycle/protection.h.
    bool is_wanted;    // Whatever has been spent.
    bool is_urgent;

    enum tam_young_mode young_mode;
    bool manual_only; // GC_set_disable_automatic_collection
    bool is_incremental;
    unsigned long target_extra_ns; // Added to GC_time_limit.
    size_t least_budget;
    size_t soft_limit;
    size_t outside; // Memory that objects own outside the heap.
};

extern TAM_HIDDEN struct tam_schedule tam_schedule;

// These take no lock.

TAM_INLINE size_t tam_schedule_spent(void)
{
    ptrdiff_t spent = __atomic_load_n(&tam_schedule.spent, __ATOMIC_RELAXED);
    return (spent > 0 ? (size_t)spent : 0) +
           __atomic_load_n(&tam_schedule.spent_on_tables, __ATOMIC_RELAXED);
}

TAM_INLINE void tam_schedule_spend(size_t bytes)
{
    __atomic_fetch_add(&tam_schedule.spent, (ptrdiff_t)bytes, __ATOMIC_RELAXED);
}

TAM_INLINE void tam_schedule_refund(size_t bytes)
{
    ptrdiff_t spent = __atomic_load_n(&tam_schedule.spent, __ATOMIC_RELAXED);
    if (spent > 0)
        tam_schedule_spend(-tam_min(bytes, (size_t)spent));
}

// What can be allocated before a collection should be over.
size_t tam_schedule_room(void);
// Whether the heap is well past that.
bool tam_schedule_is_overspent(size_t request);
// As tam_stalls_patience.
uint64_t tam_schedule_patience_ns(size_t request);
// TAM_FOREVER for none.
void tam_schedule_set_target(uint64_t ns);
uint64_t tam_schedule_target_ns(void);
bool tam_schedule_wants_helpers(void);
// Whether the collection that has been opened should take long enough to use those that there are.
bool tam_schedule_expects_to_share(void);

// Enters space that has been taken from the heap. Needs the heap lock instead.
void tam_schedule_count_claim(size_t bytes);

// For memory beside the heap that a collection can free.
TAM_INLINE void tam_schedule_spend_on_tables(size_t bytes)
{
    __atomic_store_n(&tam_schedule.spent_on_tables, tam_schedule.spent_on_tables + bytes,
                     __ATOMIC_RELAXED);
}

TAM_INLINE void tam_schedule_refund_tables(size_t bytes)
{
    tam_schedule_spend_on_tables(-tam_min(bytes, tam_schedule.spent_on_tables));
}

void tam_schedule_drop_outside(size_t bytes);

// After the settings that the policies depend on have changed.
void tam_schedule_refresh(void);
// Lets the heap reach this size before any collection. False if it is more than can be had.
bool tam_schedule_promise(size_t bytes);
// Has the next allocation that takes more space start a full collection. If `urgently`, the
// program is short of something that only its end can bring, so it is done in one pause.
void tam_schedule_want_collection(bool urgently);
void tam_schedule_enable_incremental(void);
void tam_schedule_prefer_barrier(void);

// Refunds cells that were freed by hand. Any more than have been spent were counted as live by the
// last collection, and add to the budget: only by half, as not all of their holes will be of use.
void tam_schedule_count_reusable(size_t bytes);

// Whether a collection should begin before the program gets this much more memory.
bool tam_schedule_is_due(size_t request);
// Makes tam_pace_is_due true at once if `now`, which needs no lock, and otherwise when a collection
// may be due.
void tam_schedule_set_attention(bool now);
// For the next collection, as tam_stalls_first_limit.
uint64_t tam_schedule_first_limit(void);

// For the collection under way.
void tam_schedule_note_opening(void);
struct tam_forecast tam_schedule_forecast(void);
struct tam_progress tam_schedule_progress(size_t request);
// After it could not finish.
void tam_schedule_postpone(void);

// These need the heap lock too: when its marking ends, and when its sweep does.
void tam_schedule_note_marked(const struct tam_report *report);
void tam_schedule_plan_next(const struct tam_report *report);

// The resident bytes that the heap has a use for, and whether it has more than a limit allows.
size_t tam_schedule_wanted_bytes(void);
bool tam_schedule_is_over_ceiling(void);
