// The wrappers that GC_THREADS redirects to on Windows. Threads are found without them.
#include <gc.h>

#include "gc/mark/workers.h"
#include "gc/os/windows/api.h"
#include "gc/process/init.h"
#include "roots/threads/windows/launch.h"

#include <errno.h>
#include <process.h>

static struct tam_launch *prepare(void (*function)(void), void *argument)
{
    tam_ensure_initialized();
    tam_mark_allow_parallel_procs();
    return tam_launch_new(function, argument, true);
}

static DWORD WINAPI run_thread(void *data)
{
    struct tam_launch launch = tam_launch_take(data);
    return ((LPTHREAD_START_ROUTINE)launch.function)(launch.argument);
}

HANDLE WINAPI GC_CreateThread(SECURITY_ATTRIBUTES *security, size_t stack_bytes,
                              LPTHREAD_START_ROUTINE start, void *argument, DWORD flags, DWORD *id)
{
    struct tam_launch *launch = prepare((void (*)(void))start, argument);
    if (!launch) {
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
        return NULL;
    }
    HANDLE thread = CreateThread(security, stack_bytes, run_thread, launch, flags, id);
    if (!thread)
        tam_launch_cancel(launch);
    return thread;
}

void WINAPI GC_ExitThread(DWORD code)
{
    ExitThread(code);
}

static unsigned __stdcall run_c_thread(void *data)
{
    struct tam_launch launch = tam_launch_take(data);
    return ((unsigned(__stdcall *)(void *))launch.function)(launch.argument);
}

GC_uintptr_t GC_beginthreadex(void *security, unsigned stack_bytes,
                              unsigned(__stdcall *start)(void *), void *argument, unsigned flags,
                              unsigned *id)
{
    struct tam_launch *launch = prepare((void (*)(void))start, argument);
    if (!launch) {
        errno = EAGAIN;
        return 0;
    }
    uintptr_t thread = _beginthreadex(security, stack_bytes, run_c_thread, launch, flags, id);
    if (!thread)
        tam_launch_cancel(launch);
    return thread;
}

void GC_endthreadex(unsigned code)
{
    _endthreadex(code);
}

void GC_use_threads_discovery(void)
{
    tam_ensure_initialized();
}

BOOL WINAPI GC_DllMain(void *module, DWORD reason, void *reserved)
{
    (void)module, (void)reason, (void)reserved;
    return TRUE;
}

void GC_win32_free_heap(void)
{
}

// Threads are stopped without signals.

void GC_set_suspend_signal(int number)
{
    (void)number;
}

int GC_get_suspend_signal(void)
{
    return -1;
}

void GC_set_thr_restart_signal(int number)
{
    (void)number;
}

int GC_get_thr_restart_signal(void)
{
    return -1;
}
