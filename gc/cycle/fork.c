#include "gc/cycle/fork.h"

#include "gc/cycle/prefault.h"
#include "gc/cycle/schedule.h"
#include "gc/mark/dirty.h"
#include "gc/mark/workers.h"
#include "gc/os/message.h"

#include <pthread.h>

static _Thread_local unsigned depth;

void tam_fork_prepare(void)
{
    if (depth++ == 0)
        tam_roots_fork_prepare();
}

void tam_fork_parent(void)
{
    if (depth > 0 && --depth == 0)
        tam_roots_fork_parent();
}

void tam_fork_child(void)
{
    if (depth == 0 || --depth > 0)
        return;
    tam_workers_forget_in_child();
    tam_dirty_forget_in_child();
    tam_prefault_forget_in_child();
    tam_schedule.next_is_young = false;
    tam_roots_fork_child();
}

void tam_fork_install_handlers(void)
{
    if (pthread_atfork(tam_fork_prepare, tam_fork_parent, tam_fork_child) != 0)
        tam_fatal("cannot start: no memory to register the fork handlers");
}

// The pool and emulated TLS take the collector lock in a program that has yet to initialise.
__attribute__((constructor)) static void install_handlers_at_load(void)
{
    tam_fork_install_handlers();
}
