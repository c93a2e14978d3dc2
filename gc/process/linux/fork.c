#include "gc/process/fork.h"

#include "gc/os/lock.h"
#include "gc/os/memory.h"
#include "gc/os/message.h"
#include "gc/os/system.h"
#include "roots/roots.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static _Thread_local unsigned depth;

// The kernel clears it in a child, however that was made. Unlike the process's number, it cannot be
// the same by chance in another namespace.
static bool *is_same_process;

bool tam_fork_init(void)
{
    is_same_process = tam_os_map(sizeof *is_same_process);
    if (!is_same_process)
        return false;
    tam_syscall(SYS_madvise, is_same_process, tam_os_page_size(), MADV_WIPEONFORK);
    *is_same_process = true;
    return true;
}

static void forget_parent(void)
{
    tam_forget_other_threads();
    if (is_same_process)
        __atomic_store_n(is_same_process, true, __ATOMIC_RELEASE);
}

void tam_fork_catch_up(void)
{
    if (!is_same_process || __atomic_load_n(is_same_process, __ATOMIC_ACQUIRE))
        return;
    TAM_LOCK_SCOPE();
    if (!*is_same_process)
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
