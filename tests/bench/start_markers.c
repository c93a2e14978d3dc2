// Preloaded into a program on Boehm, which marks on one core until the program starts a thread.
// This starts its markers at once, but leaves it to the program to initialise the collector.
#include <dlfcn.h>
#include <stdbool.h>

void GC_init(void)
{
    static bool has_started;
    ((void (*)(void))dlsym(RTLD_NEXT, "GC_init"))();
    if (!__atomic_exchange_n(&has_started, true, __ATOMIC_RELAXED))
        ((void (*)(void))dlsym(RTLD_NEXT, "GC_start_mark_threads"))();
}
