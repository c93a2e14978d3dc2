// Statistics, the heap profile, the retention report and a runtime's names in them.
#include "gc/cycle/events.h"
#include "gc/cycle/pace.h"
#include "gc/cycle/pause.h"
#include "gc/inspect/names.h"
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

int tamis_write_retention(const char *path)
{
    tam_ensure_initialized();
    return tam_retention_write(path);
}

void tamis_set_namers(const struct tamis_namers *namers)
{
    __atomic_store_n(&tam_namers, namers, __ATOMIC_RELEASE);
}

int tamis_add_frame(struct tamis_frames *frames, const char *function, const char *file, int line)
{
    return frames->add(frames, function ? function : "", file ? file : "", line);
}
