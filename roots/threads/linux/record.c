// How a thread comes by its record, what its handle is, and what a fork does to the records.
#include "roots/threads/thread.h"

#include "gc/os/linux/ring_users.h"
#include "gc/os/system.h"
#include "roots/threads/launch.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/libc.h"
#include "roots/threads/linux/park.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

int tam_process_id;

struct tam_thread *tam_thread_by_handle(pthread_t handle)
{
    return tam_thread_by_key(TAM_BY_HANDLE, (uintptr_t)handle);
}

void tam_thread_note_burial(struct tam_thread *thread)
{
    tam_ring_users_forget(&thread->has_ring_buffers);
    if (tam_libc_lists_finished_threads() && !tam_only_known_threads)
        tam_thread_withdraw(thread, TAM_BY_HANDLE);
}

void tam_thread_index_handle(struct tam_thread *thread)
{
    if (!thread->handle || thread->keys[TAM_BY_HANDLE])
        return;
    struct tam_thread *predecessor = tam_thread_by_handle(thread->handle);
    if (predecessor) {
        tam_thread_withdraw(predecessor, TAM_BY_HANDLE);
        if (predecessor->keys[TAM_BY_ID])
            tam_thread_bury(predecessor);
    }
    tam_thread_enter(thread, TAM_BY_HANDLE, (uintptr_t)thread->handle);
}

bool tam_thread_may_await_join(struct tam_thread *thread)
{
    if (thread->keys[TAM_BY_HANDLE] && !tam_libc_may_await_join(thread->handle))
        tam_thread_withdraw(thread, TAM_BY_HANDLE);
    return thread->keys[TAM_BY_HANDLE] != 0;
}

bool tam_thread_exists(int id)
{
    return tam_syscall(SYS_tgkill, tam_process_id, id, 0) != -ESRCH;
}

bool tam_thread_is_gone(const struct tam_thread *thread)
{
    return !tam_thread_exists(thread->id);
}

int tam_thread_id_of(pthread_t handle)
{
    // The kernel's clock for a thread encodes its number.
    clockid_t clock;
    return pthread_getcpuclockid(handle, &clock) == 0 ? ~(clock >> 3) : 0;
}

void tam_thread_set_handle(struct tam_thread *thread, pthread_t handle)
{
    // Every thread's descriptor is at the same distance from its thread pointer.
    thread->pointer = tam_thread_pointer() + ((uintptr_t)handle - (uintptr_t)pthread_self());
    __atomic_store_n(&thread->handle, handle, __ATOMIC_RELEASE);
}

void tam_thread_claim(struct tam_thread *thread)
{
    tam_thread_set_handle(thread, pthread_self());
    __atomic_store_n(&thread->claimed, true, __ATOMIC_RELEASE);
    tam_self = thread;
}

static void bury_all_but_self(void)
{
    tam_process_id = (int)tam_syscall(SYS_getpid);
    for (struct tam_thread *thread = tam_threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread == tam_self)
            continue;
        tam_thread_withdraw(thread, TAM_BY_HANDLE);
        tam_thread_bury(thread);
    }
    if (tam_self) {
        tam_thread_withdraw(tam_self, TAM_BY_ID);
        tam_self->id = (int)tam_syscall(SYS_gettid);
        tam_thread_enter(tam_self, TAM_BY_ID, (uintptr_t)tam_self->id);
    }
    tam_park_reset();
    tam_launches_forget();
}

void tam_threads_check_process(void)
{
    long id = tam_syscall(SYS_getpid);
    if (id > 0 && id != tam_process_id)
        bury_all_but_self();
}

static void lock_threads(void)
{
    tam_lock(&tam_threads_lock);
}

static void unlock_threads(void)
{
    tam_unlock(&tam_threads_lock);
}

static void prepare_fork(void)
{
    tam_thread_self(); // A later handler might want it, for emulated TLS.
    lock_threads();
}

static void start_child(void)
{
    bury_all_but_self();
    unlock_threads();
}

const char *tam_threads_init(void)
{
    static const char *fault;
    if (tam_process_id)
        return fault;
    tam_process_id = (int)tam_syscall(SYS_getpid);
    tam_ring_users_init();
    fault = tam_libc_init();
    if (!fault)
        fault = tam_tls_init();
    // Threads have records before the collector starts. Being registered first, these handlers
    // take their lock after the collector's.
    pthread_atfork(prepare_fork, unlock_threads, start_child);
    return fault;
}

__attribute__((constructor(101))) static void init_before_there_are_threads(void)
{
    tam_threads_init();
}

static void claim_record(void)
{
    tam_threads_check_process();
    int id = (int)tam_syscall(SYS_gettid);
    struct tam_thread *thread = tam_thread_by_id(id);
    if (thread && __atomic_load_n(&thread->claimed, __ATOMIC_ACQUIRE) && thread != tam_self) {
        tam_thread_bury(thread); // The kernel has reused its number.
        thread = NULL;
    }
    if (!thread)
        thread = tam_thread_add(id);
    if (!thread)
        return;
    tam_thread_claim(thread);
    tam_thread_index_handle(thread);
}

void tam_thread_claim_record(void)
{
    tam_threads_init();
    // One of the program's handlers might come back here for emulated TLS.
    uint64_t mask = tam_block_signals();
    lock_threads();
    claim_record();
    unlock_threads();
    tam_restore_signals(mask);
}
