// Suspending one thread, and the signals that go with stopping threads.
#include <gc.h>
#include <gc/javaxfc.h>

#include "gc/process/init.h"
#include "roots/threads/linux/signals.h"
#include "roots/threads/linux/suspension.h"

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

int GC_pthread_sigmask(int how, const sigset_t *set, sigset_t *old_set)
{
    sigset_t allowed;
    if (set && how != SIG_UNBLOCK) {
        allowed = *set;
        tam_omit_stop_signal(&allowed);
        set = &allowed;
    }
    return pthread_sigmask(how, set, old_set);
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
