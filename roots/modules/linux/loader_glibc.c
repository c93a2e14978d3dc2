// glibc holds a recursive lock around dl_iterate_phdr's callbacks. It keeps modules from being
// listed or unmapped, and is not held while their constructors and destructors run.
#include "roots/threads/linux/libc.h"

#include "gc/os/system.h"
#include "roots/threads/linux/glibc.h"

#include <sys/syscall.h>

extern char loader_state[] TAM_GLIBC_SYMBOL("_rtld_global");
extern pthread_mutex_t static_list_lock TAM_GLIBC_SYMBOL("_dl_load_write_lock");
extern const char single_threaded TAM_GLIBC_SYMBOL("__libc_single_threaded");

struct call {
    void (*function)(void *);
    void *argument;
};

static pthread_mutex_t *list_lock;

static int make_call(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)module;
    (void)size;
    const struct call *call = data;
    call->function(call->argument);
    return 1;
}

void tam_loader_freeze(void (*function)(void *), void *argument)
{
    dl_iterate_phdr(make_call, &(struct call){function, argument});
}

bool tam_loader_has_only(size_t listed)
{
    (void)listed;
    return false;
}

// The lock is the last one in the loader's state that a callback's thread owns.
static void find_list_lock(void *unused)
{
    (void)unused;
    long id = tam_syscall(SYS_gettid);
    pthread_mutex_t *found = NULL;
    // Before version 2.34 the locks end within 2,700 bytes, and the state has at least 3,900.
    size_t end = &glibc_loader_stacks_used ? glibc_loader_stacks_used.offset : 3 * TAM_KIB;
    for (size_t at = 0; at < end; at += sizeof(tam_word)) {
        pthread_mutex_t *lock = (void *)(loader_state + at);
        if (lock->__data.__owner == id && lock->__data.__kind == PTHREAD_MUTEX_RECURSIVE_NP &&
            lock->__data.__count > 0 && lock->__data.__lock != 0)
            found = lock;
    }
    __atomic_store_n(&list_lock, found, __ATOMIC_RELAXED);
}

// NULL if it cannot be found, or if there has never been another thread to want it.
static const pthread_mutex_t *contested_list_lock(void)
{
    if (&single_threaded && single_threaded)
        return NULL;
    if (!__atomic_load_n(&list_lock, __ATOMIC_RELAXED)) {
        if (&static_list_lock)
            __atomic_store_n(&list_lock, &static_list_lock, __ATOMIC_RELAXED);
        else if (loader_state)
            tam_loader_freeze(find_list_lock, NULL);
    }
    return __atomic_load_n(&list_lock, __ATOMIC_RELAXED);
}

bool tam_loader_is_held_by_caller(void)
{
    const pthread_mutex_t *lock = contested_list_lock();
    return lock &&
           __atomic_load_n(&lock->__data.__owner, __ATOMIC_RELAXED) == tam_syscall(SYS_gettid);
}

bool tam_loader_is_wanted(void)
{
    enum { HAS_WAITERS = 2 };
    const pthread_mutex_t *lock = contested_list_lock();
    return lock && __atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED) == HAS_WAITERS;
}

// glibc resets the loader's other locks in the child, but not this one.
bool tam_loader_after_fork(void)
{
    if (!list_lock || list_lock->__data.__lock == 0)
        return false;
    *list_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    return true;
}
