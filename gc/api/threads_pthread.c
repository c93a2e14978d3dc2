// The wrappers that GC_THREADS redirects to. Threads are found without them, so most add nothing.
#include <gc.h>

#include "gc/mark/workers.h"
#include "gc/process/init.h"
#include "roots/threads/launch.h"
#include "roots/threads/linux/signals.h"

int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                      void *argument)
{
    tam_ensure_initialized();
    tam_mark_allow_parallel_procs();
    return tam_launch_thread(thread, attributes, start, argument, true);
}

int GC_pthread_join(pthread_t thread, void **result)
{
    return pthread_join(thread, result);
}

int GC_pthread_detach(pthread_t thread)
{
    return pthread_detach(thread);
}

int GC_pthread_cancel(pthread_t thread)
{
    return pthread_cancel(thread);
}

void GC_pthread_exit(void *result)
{
    pthread_exit(result);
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
