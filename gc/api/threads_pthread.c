// The wrappers that GC_THREADS redirects to. Threads are found without them, so most add nothing.
#include <gc.h>

#include "gc/mark/workers.h"
#include "gc/process/init.h"
#include "roots/threads/launch.h"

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
    __builtin_unreachable(); // Which winpthreads does not declare.
}
