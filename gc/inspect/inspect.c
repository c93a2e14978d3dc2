#include "gc/inspect/inspect.h"

#include "gc/cycle/events.h"
#include "gc/inspect/profile.h"
#include "gc/inspect/stats.h"
#include "gc/inspect/trace.h"
#include "gc/inspect/verify.h"
#include "gc/os/lock.h"
#include "gc/os/settings.h"
#include "roots/stacks/coroutine_audit.h"

#include <errno.h>

bool tam_inspect_logs;

static bool prints_stats;
static bool traces;

void tam_inspect_init(void)
{
    static bool done;
    if (done)
        return;
    done = true;
    tam_setting_flag("TAMIS_VERIFY", &tam_verifying);
    tam_coroutines_are_audited = tam_verifying;
    tam_setting_flag("TAMIS_STATS", &prints_stats);
    tam_profile_init();
    traces = tam_trace_init();
}

// The files must be claimed before the program starts any other, which may precede its first use of
// the collector.
__attribute__((constructor)) static void init_on_load(void)
{
    int saved_errno = errno;
    TAM_LOCK_SCOPE();
    tam_inspect_init();
    errno = saved_errno;
}

void tam_inspect_start(void)
{
    if (tam_sample_period)
        tam_profile_start();
}

bool tam_inspect_has_results(void)
{
    return prints_stats || traces || tam_sample_period;
}

void tam_inspect_finish(void)
{
    if (tam_sample_period)
        tam_profile_finish();
    TAM_LOCK_SCOPE();
    tam_trace_finish();
    if (prints_stats)
        tam_stats_print();
}
