// By itself, so that a static link needs winpthreads only if the program uses it.
#include "roots/threads/launch.h"
#include "roots/threads/windows/launch.h"

#include <errno.h>

static void *run_thread(void *data)
{
    struct tam_launch launch = tam_launch_take(data);
    return ((void *(*)(void *))launch.function)(launch.argument);
}

int tam_launch_thread(pthread_t *handle, const pthread_attr_t *attributes,
                      void *(*function)(void *), void *argument, bool registered)
{
    struct tam_launch *launch = tam_launch_new((void (*)(void))function, argument, registered);
    if (!launch)
        return EAGAIN;
    int error = pthread_create(handle, attributes, run_thread, launch);
    if (error)
        tam_launch_cancel(launch);
    return error;
}
