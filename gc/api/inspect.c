// Statistics and the heap profile.
#include "gc/cycle/events.h"
#include "gc/cycle/pace.h"
#include "gc/cycle/pause.h"
#include "gc/inspect/profile.h"
#include "gc/inspect/stats.h"
#include "gc/os/lock.h"
#include "gc/process/init.h"

#include <errno.h>

void tamis_get_stats(struct tamis_stats *stats)
{
    TAM_LOCK_SCOPE();
    tam_pace_catch_up();
    tam_stats_get(stats);
}

int tamis_write_profile(const char *path)
{
    tam_ensure_initialized();
    if (!tam_sample_period)
        return ENODATA;
    tam_collect(false, NULL);
    return tam_profile_write(path);
}
