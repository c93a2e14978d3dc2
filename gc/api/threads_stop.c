// Stopping threads, and the signals that go with it.
#include <gc.h>
#include <gc/javaxfc.h>

#include "gc/process/init.h"
#include "roots/threads/linux/stop.h"
#include "roots/threads/suspension.h"

// Only remembered. Programs pass these to calls that refuse the signal which Tamis really uses,
// and since no thread can block that one, they need not know it.
static int suspend_signal = SIGPWR;
static int restart_signal = SIGXCPU;

void GC_set_suspend_signal(int number)
{
    if (!tam_initialized)
        suspend_signal = number;
}

int GC_get_suspend_signal(void)
{
    return suspend_signal;
}

void GC_set_thr_restart_signal(int number)
{
    if (!tam_initialized)
        restart_signal = number;
}

int GC_get_thr_restart_signal(void)
{
    return restart_signal;
}

void GC_set_on_thread_event(GC_on_thread_event_proc listener)
{
    TAM_LOCK_SCOPE();
    tam_on_thread_event = listener;
}

GC_on_thread_event_proc GC_get_on_thread_event(void)
{
    TAM_LOCK_SCOPE();
    return tam_on_thread_event;
}

void GC_stop_world_external(void)
{
    tam_ensure_initialized();
    tam_lock(&tam_collector_lock);
    // There is no way to report failure. The program goes on running, so it could change a signal's
    // handler, and no thread may be left with its signals open.
    while (!tam_thread_self() || !tam_threads_stop((struct tam_stop_request){.wakes_all = true}))
        continue;
}

void GC_start_world_external(void)
{
    tam_threads_resume();
    tam_unlock(&tam_collector_lock);
    tam_admit_signals();
}

void GC_suspend_thread(GC_SUSPEND_THREAD_ID thread)
{
    tam_ensure_initialized();
    tam_suspend_thread((pthread_t)thread);
}

void GC_resume_thread(GC_SUSPEND_THREAD_ID thread)
{
    tam_resume_thread((pthread_t)thread);
}

int GC_is_thread_suspended(GC_SUSPEND_THREAD_ID thread)
{
    return tam_is_thread_suspended((pthread_t)thread);
}
