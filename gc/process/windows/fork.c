// Windows has no fork, but something much like its child: ExitProcess kills all other threads,
// the helpers included, and then runs the DLLs' destructors, which may use the collector.
#include "gc/process/fork.h"

#include "gc/os/lock.h"
#include "gc/os/windows/api.h"

void tam_fork_catch_up(void)
{
    static bool has_caught_up;
    if (tam_likely(!RtlDllShutdownInProgress()) || has_caught_up)
        return;
    has_caught_up = true;
    TAM_LOCK_SCOPE();
    tam_forget_other_threads();
}

bool tam_fork_init(void)
{
    return true;
}

void tam_fork_install_handlers(void)
{
}

void tam_fork_prepare(void)
{
}

void tam_fork_parent(void)
{
}

void tam_fork_child(void)
{
}
