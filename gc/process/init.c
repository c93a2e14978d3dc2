#include "gc/process/init.h"

#include "gc/alloc/cache.h"
#include "gc/cycle/events.h"
#include "gc/cycle/pace.h"
#include "gc/cycle/pause.h"
#include "gc/cycle/schedule.h"
#include "gc/inspect/inspect.h"
#include "gc/os/lock.h"
#include "gc/os/system.h"
#include "gc/process/environment.h"
#include "gc/process/fork.h"
#include "gc/process/requirement.h"

#include <errno.h>

bool tam_initialized;

static bool map_first_pages(void)
{
    TAM_HEAP_LOCK_SCOPE();
    return tam_pages_reserve(1);
}

// Returns false if another thread got there first.
static bool initialize_once(void)
{
    TAM_LOCK_SCOPE();
    if (tam_initialized)
        return false;
    tam_classes_init();
    if (!tam_kinds_init() || !tam_collect_init() || !tam_fork_init() || !map_first_pages())
        tam_fatal("cannot start: the system refuses to map the first few MiB of memory");
    tam_environment_apply();
    tam_inspect_init();
    tam_cache_set_padding(GC_all_interior_pointers ? 1 : 0);
    tam_schedule_refresh();
    tam_roots_init();
    __atomic_store_n(&tam_initialized, true, __ATOMIC_RELEASE);
    return true;
}

void tam_initialize(void)
{
    int saved_errno = errno;
    // Outside the lock, which a thread that forks takes while it holds libc's list of handlers.
    if (initialize_once()) {
        tam_fork_install_handlers();
        tam_requirement_apply_setting();
        tam_inspect_start();
    }
    errno = saved_errno;
}

// Runs after the program's own exit handlers. The lock stays taken if one of its callbacks exits.
__attribute__((destructor)) static void report_at_exit(void)
{
    if (!GC_find_leak && !tam_inspect_has_results())
        return;
    if (!tam_lock_within(&tam_collector_lock, 3 * TAM_NS_PER_S)) {
        tam_complain("nothing is reported at exit, because the collector is still in use");
        return;
    }
    tam_pace_catch_up();
    tam_unlock(&tam_collector_lock);
    if (tam_initialized && (GC_find_leak || tam_sample_period))
        tam_collect(false, NULL);
    tam_inspect_finish();
}
