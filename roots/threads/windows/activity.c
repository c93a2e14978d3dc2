// Every thread is held in every stop: that disturbs none of its calls, and one that was left
// running could unmap a module under the markers. So opting out only takes a thread's frames out of
// the roots.
#include "roots/threads/activity.h"

static void set_opted_out(const bool *opted_out)
{
    struct tam_thread *self = tam_thread_self();
    if (self)
        __atomic_store_n(&self->opted_out, *opted_out, __ATOMIC_SEQ_CST);
}

void *tam_call_blocking(void *(*function)(void *), void *argument)
{
    void *volatile kept_alive = argument;
    void *result = function(kept_alive);
    tam_compiler_barrier(); // No tail call, which would give up this frame.
    return result;
}

void *tam_call_active(void *(*function)(void *), void *argument)
{
    const bool outer __attribute__((cleanup(set_opted_out), unused)) =
        tam_self && tam_self->opted_out;
    tam_opt_in();
    return function(argument);
}

void tam_opt_out(void)
{
    set_opted_out(&(bool){true});
}

void tam_opt_in(void)
{
    set_opted_out(&(bool){false});
}
