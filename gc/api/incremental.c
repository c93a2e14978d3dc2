// Pause targets, incremental collection and write barriers.
#include "gc/alloc/edit.h"
#include "gc/api/accessors.h"
#include "gc/cycle/cycle.h"
#include "gc/cycle/pace.h"
#include "gc/heap/cards.h"
#include "gc/mark/dirty.h"
#include "gc/os/system.h"
#include "gc/process/fork.h"
#include "gc/process/init.h"

#include <gc/tamis_pauses.h>

static_assert(offsetof(struct tamis_cards, base) == offsetof(struct tam_space, base) &&
                  offsetof(struct tamis_cards, bytes) == offsetof(struct tam_space, bytes) &&
                  offsetof(struct tamis_cards, cards) == offsetof(struct tam_space, cards) &&
                  TAMIS_CARD_SHIFT == TAM_PAGE_SHIFT,
              "the inline barrier reads the start of the space's description");

#ifdef _WIN32
#define SYSTEM_TRACKING GC_VDB_GWW
#else
#define SYSTEM_TRACKING GC_VDB_UFFDWP
#endif

TAM_GETTER(unsigned long, time_limit, GC_time_limit)

void GC_set_time_limit_tv(struct GC_timeval_s limit)
{
    __atomic_store_n(&GC_time_limit, limit.tv_ms, __ATOMIC_RELAXED);
    __atomic_store_n(&tam_schedule.target_extra_ns, limit.tv_nsec, __ATOMIC_RELAXED);
}

struct GC_timeval_s GC_get_time_limit_tv(void)
{
    return (struct GC_timeval_s){GC_time_limit, tam_schedule.target_extra_ns};
}

void GC_set_time_limit(unsigned long ms)
{
    __atomic_store_n(&GC_time_limit, ms, __ATOMIC_RELAXED);
}

void tamis_set_pause_target(uint64_t ns)
{
    tam_ensure_initialized();
    tam_schedule_set_target(ns);
}

uint64_t tamis_pause_target(void)
{
    tam_ensure_initialized();
    return tam_schedule_target_ns();
}

void GC_enable_incremental(void)
{
    tam_ensure_initialized();
    tam_fork_catch_up();
    TAM_LOCK_SCOPE();
    tam_schedule_enable_incremental();
}

int GC_is_incremental_mode(void)
{
    return __atomic_load_n(&tam_schedule.is_incremental, __ATOMIC_RELAXED);
}

// The kernel's protection makes no system call fail and raises no signal.
int GC_incremental_protection_needs(void)
{
    return GC_PROTECTS_NONE;
}

void GC_start_incremental_collection(void)
{
    if (!GC_is_incremental_mode())
        return;
    tam_lock(&tam_collector_lock);
    if (!tam_cycle_is_marking())
        tam_schedule_want_collection(false);
    tam_unlock(&tam_collector_lock);
    tam_pace_a_little();
}

int GC_collect_a_little(void)
{
    tam_ensure_initialized();
    return tam_pace_a_little();
}

void GC_finish_and_disable(void)
{
    while (__atomic_load_n(&tam_cycle.phase, __ATOMIC_RELAXED) != TAM_IDLE && tam_pace_a_little())
        continue;
    GC_disable();
}

unsigned GC_get_supported_vdbs(void)
{
    return GC_VDB_MANUAL | SYSTEM_TRACKING;
}

unsigned GC_get_actual_vdb(void)
{
    enum tam_tracking tracking = __atomic_load_n(&tam_tracking, __ATOMIC_RELAXED);
    if (!GC_is_incremental_mode() || tracking == TAM_TRACKING_NONE)
        return GC_VDB_NONE;
    return tracking == TAM_TRACKING_BARRIER ? GC_VDB_MANUAL : SYSTEM_TRACKING;
}

// As in Boehm, the call has no effect once incremental mode is on.
void GC_set_manual_vdb_allowed(int allowed)
{
    TAM_LOCK_SCOPE();
    if (!tam_schedule.is_incremental && tam_tracking != TAM_TRACKING_BARRIER)
        tam_barrier = allowed ? TAM_BARRIER_OFFERED : TAM_BARRIER_ABSENT;
    if (allowed)
        tam_edits_close();
}

int GC_get_manual_vdb_allowed(void)
{
    return __atomic_load_n(&tam_barrier, __ATOMIC_RELAXED) != TAM_BARRIER_ABSENT;
}

const struct tamis_cards *tamis_use_barrier(void)
{
    tam_ensure_initialized();
    tam_fork_catch_up();
    TAM_LOCK_SCOPE();
    tam_schedule_prefer_barrier();
    tam_edits_close();
    return (const struct tamis_cards *)&tam_space;
}

void GC_change_stubborn(const void *object)
{
    (void)object;
}

void GC_end_stubborn_change(const void *object)
{
    if (__atomic_load_n(&tam_barrier, __ATOMIC_RELAXED) != TAM_BARRIER_ABSENT)
        tam_cards_set_object(tam_object_at(object));
}

void GC_ptr_store_and_dirty(void *place, const void *pointer)
{
    if (__atomic_load_n(&tam_barrier, __ATOMIC_RELAXED) == TAM_BARRIER_ABSENT)
        *(const void **)place = pointer;
    else
        tamis_store((const struct tamis_cards *)&tam_space, place, pointer);
}
