#include "gc/process/fork.h"

#include "gc/alloc/prefault.h"
#include "gc/cycle/cycle.h"
#include "gc/cycle/idle.h"
#include "gc/heap/sweep.h"
#include "gc/mark/dirty.h"
#include "gc/mark/workers.h"

void tam_forget_other_threads(void)
{
    tam_workers_forget_in_child();
    tam_sweep_forget_helpers();
    tam_dirty_forget_in_child();
    tam_prefault_forget_in_child();
    tam_idle_forget_in_child();
    tam_cycle_abandon();
}
