// The parts of Boehm's interface that tune what Tamis does not have or always does.
// Values are only remembered. docs/from-boehm.md lists them.
#include "gc/api/accessors.h"

#include <gc/gc.h>

static int rate = 10;
static int prior_attempts = 1;
static int allows_mprotect = 1;

TAM_ACCESSORS(int, dont_precollect, GC_dont_precollect)
TAM_ACCESSORS(int, full_freq, GC_full_freq)
TAM_ACCESSORS(int, java_finalization, GC_java_finalization)
TAM_ACCESSORS(int, rate, rate)
TAM_ACCESSORS(int, max_prior_attempts, prior_attempts)
TAM_ACCESSORS(int, mprotect_vdb_allowed, allows_mprotect)

void GC_set_handle_fork(int mode)
{
    (void)mode;
}

void GC_noop1(GC_word word)
{
    GC_reachable_here(word);
}

void GC_noop1_ptr(volatile void *pointer)
{
    GC_reachable_here(pointer);
}

void GC_free_profiler_hook(void *object)
{
    (void)object;
}
