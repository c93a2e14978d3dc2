// What every system's stop of the world has in common.
#include "roots/roots.h"

#include "roots/modules/foreign_controls.h"
#include "roots/stacks/peek.h"
#include "roots/threads/thread.h"

bool tam_world_stop(bool calls_program)
{
    if (!tam_world_stop_system(calls_program))
        return false;
    tam_threads_drop_roots_of_the_dead();
    tam_foreign_forget_sizes();
    tam_peek_begin_series();
    return true;
}

void tam_world_resume(void)
{
    tam_peek_end_series();
    tam_world_resume_system();
}
