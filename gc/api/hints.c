// The parts of Boehm's interface that tune what Tamis does not have or always does: incremental
// marking, write barriers, blacklisting. Values are only remembered. docs/from-boehm.md lists them.
#include "gc/api/accessors.h"
#include "gc/process/init.h"

#include <gc/gc.h>

int GC_dont_precollect;
int GC_full_freq = 19;
int GC_java_finalization = 1;
int GC_use_entire_heap;
unsigned long GC_time_limit = GC_TIME_UNLIMITED;

static unsigned long time_limit_ns;
static GC_word bytes_per_finalizer = 10000;
static int rate = 10;
static int prior_attempts = 1;
static int manual_barrier;

TAM_ACCESSORS(int, dont_precollect, GC_dont_precollect)
TAM_ACCESSORS(int, full_freq, GC_full_freq)
TAM_ACCESSORS(int, java_finalization, GC_java_finalization)
TAM_ACCESSORS(unsigned long, time_limit, GC_time_limit)
TAM_ACCESSORS(GC_word, allocd_bytes_per_finalizer, bytes_per_finalizer)
TAM_ACCESSORS(int, rate, rate)
TAM_ACCESSORS(int, max_prior_attempts, prior_attempts)
TAM_ACCESSORS(int, manual_vdb_allowed, manual_barrier)

void GC_set_time_limit_tv(struct GC_timeval_s limit)
{
    GC_time_limit = limit.tv_ms;
    time_limit_ns = limit.tv_nsec;
}

struct GC_timeval_s GC_get_time_limit_tv(void)
{
    return (struct GC_timeval_s){GC_time_limit, time_limit_ns};
}

void GC_enable_incremental(void)
{
    tam_ensure_initialized();
}

int GC_is_incremental_mode(void)
{
    return 0;
}

int GC_incremental_protection_needs(void)
{
    return GC_PROTECTS_NONE;
}

void GC_start_incremental_collection(void)
{
}

void GC_set_handle_fork(int mode)
{
    (void)mode;
}

void GC_change_stubborn(const void *object)
{
    (void)object;
}

void GC_end_stubborn_change(const void *object)
{
    (void)object;
}

void GC_ptr_store_and_dirty(void *place, const void *pointer)
{
    *(const void **)place = pointer;
}

void GC_noop1(GC_word word)
{
    GC_reachable_here(word);
}
