#include "roots/threads/windows/launch.h"

#include "gc/heap/pool.h"
#include "gc/os/windows/api.h"
#include "roots/stacks/stack.h"

#include <errno.h>

// Enough for the program's mark procedures.
#define INTERNAL_STACK_BYTES TAM_MIB

struct tam_launch *tam_launch_new(void (*function)(void), void *argument, bool registered)
{
    struct tam_launch *launch =
        tam_pool_alloc(TAM_POOL_SCANNED, sizeof *launch, TAM_POOL_ALIGNMENT);
    if (launch)
        *launch = (struct tam_launch){function, argument, registered};
    return launch;
}

struct tam_launch tam_launch_take(struct tam_launch *launch)
{
    struct tam_launch copy = *launch;
    struct tam_thread *self = tam_thread_self();
    if (self)
        self->registered = copy.registered;
    tam_pool_free(launch);
    return copy;
}

void tam_launch_cancel(struct tam_launch *launch)
{
    tam_pool_free(launch);
}

// Waits for any stop, which relies on this not changing.
static void set_internal(struct tam_thread *self, bool internal)
{
    TAM_SCOPE_OF(&tam_threads_lock, scope);
    self->stated_top = tam_own_stack_bottom();
    self->internal = internal;
}

// Before and after, it is a thread like any other, since the program's DllMain runs on it.
static DWORD WINAPI run_internal_thread(void *data)
{
    struct tam_launch launch = tam_launch_take(data);
    struct tam_thread *self = tam_self;
    if (!self)
        return 0;
    // The C library allocates at a thread's first use of this, which must not be during a stop.
    *(volatile int *)&errno = 0;
    set_internal(self, true);
    ((void (*)(void *))launch.function)(launch.argument);
    set_internal(self, false);
    return 0;
}

// Nothing waits for the thread, which cannot start while the caller is in DllMain.
bool tam_thread_start_internal(void (*function)(void *), void *argument)
{
    TAM_KEEP_LAST_ERROR();
    struct tam_launch *launch = RtlDllShutdownInProgress()
                                    ? NULL
                                    : tam_launch_new((void (*)(void))function, argument, false);
    if (!launch)
        return false;
    HANDLE thread = CreateThread(NULL, INTERNAL_STACK_BYTES, run_internal_thread, launch,
                                 STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (thread)
        CloseHandle(thread);
    else
        tam_launch_cancel(launch);
    return thread;
}
