#include "gc/process/fork.h"

#include "gc/mark/workers.h"
#include "gc/os/lock.h"
#include "gc/os/memory.h"
#include "gc/os/message.h"
#include "gc/os/system.h"
#include "roots/roots.h"
#include "roots/threads/thread.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static _Thread_local unsigned depth;

// The kernel clears the flag in a child, however that was made. Unlike the process's number, it
// cannot be the same by chance in another namespace.
bool tam_fork_init(void)
{
    bool *flag = tam_os_map(sizeof *flag);
    if (!flag)
        return false;
    tam_syscall(SYS_madvise, flag, tam_os_page_size(), MADV_WIPEONFORK);
    *flag = true;
    __atomic_store_n(&tam_is_same_process, flag, __ATOMIC_RELEASE);
    return true;
}

static void forget_parent(void)
{
    tam_forget_other_threads();
    if (tam_is_same_process)
        __atomic_store_n(tam_is_same_process, true, __ATOMIC_RELEASE);
}

void tam_fork_catch_up(void)
{
    if (!tam_is_unprepared_child())
        return;
    TAM_LOCK_SCOPE();
    if (!tam_is_unprepared_child())
        return;
    // pthread_create could wait for a lock of libc's that a helper had as it ended.
    tam_workers_set_count(1);
    // A lock can be seized only until the child has caught up.
    tam_lock(&tam_threads_lock);
    tam_unlock(&tam_threads_lock);
    forget_parent();
}

void tam_fork_prepare(void)
{
    if (depth++ > 0)
        return;
    tam_roots_fork_prepare();
    tam_lock(&tam_heap_lock);
}

void tam_fork_parent(void)
{
    if (depth == 0 || --depth > 0)
        return;
    tam_unlock(&tam_heap_lock);
    tam_roots_fork_parent();
}

void tam_fork_child(void)
{
    if (depth == 0 || --depth > 0)
        return;
    tam_unlock(&tam_heap_lock);
    forget_parent();
    tam_roots_fork_child();
}

// Once and early: the program's handlers that are registered before these run under the lock.
void tam_fork_install_handlers(void)
{
    static bool installed;
    if (__atomic_exchange_n(&installed, true, __ATOMIC_RELAXED))
        return;
    if (pthread_atfork(tam_fork_prepare, tam_fork_parent, tam_fork_child) != 0)
        tam_fatal("cannot start: no memory to register the fork handlers");
}

// The pool and emulated TLS take the collector lock in a program that has yet to initialise.
__attribute__((constructor(102))) static void install_handlers_at_load(void)
{
    tam_fork_install_handlers();
}
