// Stopping all threads by hand, and hearing of stops.
#include <gc.h>

#include "gc/process/init.h"
#include "roots/threads/by_hand.h"
#include "roots/threads/thread.h"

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
    // There is no way to report failure.
    while (!tam_thread_self() || !tam_stop_by_hand())
        continue;
}

void GC_start_world_external(void)
{
    tam_resume_by_hand_and_unlock();
}
