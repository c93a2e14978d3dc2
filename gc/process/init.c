#include "gc/process/init.h"

#include "gc/alloc/cache.h"
#include "gc/cycle/collect.h"
#include "gc/inspect/inspect.h"
#include "gc/os/lock.h"
#include "gc/os/message.h"
#include "gc/policy/schedule.h"
#include "gc/process/environment.h"
#include "gc/process/fork.h"
#include "gc/process/requirement.h"

#include <errno.h>

bool tam_initialized;

// Returns false if another thread got there first.
static bool initialize_once(void)
{
    TAM_LOCK_SCOPE();
    if (tam_initialized)
        return false;
    tam_classes_init();
    if (!tam_kinds_init() || !tam_collect_init() || !tam_fork_init() || !tam_pages_reserve(1))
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
    }
    errno = saved_errno;
}
