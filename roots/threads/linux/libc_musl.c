// musl's thread descriptor, struct pthread in src/internal/pthread_impl.h, as of version 1.2.
#include "roots/threads/linux/libc.h"

#include "gc/os/system.h"
#include "roots/stacks/peek.h"
#include "roots/threads/launch.h"
#include "roots/threads/linux/context.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threads.h>

struct links {
    pthread_t previous;
    pthread_t next;
};

// Follows the few words that differ between processors.
struct descriptor {
    int id;
    int error_number;
    int detach_state;
    int cancellation[2];
    char *mapping;
    size_t mapping_bytes;
    char *stack_high;
    size_t stack_bytes;
    size_t guard_bytes;
    void *result;
    void *cleanup_handlers;
    void **key_values;
};

const int tam_libc_signal = 34; // SIGSYNCCALL
const int tam_libc_cancel_signal = 33;
const bool tam_libc_sees_longjmp = false;

static size_t descriptor_offset;

// It holds its owner's number. The kernel clears it when a thread exits, and so knows where it is.
static uint32_t *list_lock;

static const struct links *links_of(pthread_t handle)
{
    // From version 1.2.2, the pointer to the TLS table comes before these only if TLS lies below.
    bool lacks_table = descriptor_offset == 4 * sizeof(tam_word);
    return (const void *)((const tam_word *)handle + (lacks_table ? 1 : 2));
}

static const struct descriptor *descriptor_of(pthread_t handle)
{
    return (const void *)((const char *)handle + descriptor_offset);
}

const char *tam_libc_init(void)
{
    enum { FURTHEST_OFFSET = 7 * sizeof(tam_word) };
    descriptor_offset =
        (uintptr_t)&errno - offsetof(struct descriptor, error_number) - (uintptr_t)pthread_self();
    const struct descriptor *self = descriptor_of(pthread_self());
    if (descriptor_offset > FURTHEST_OFFSET || self->id != tam_thread_id_of(pthread_self()))
        return "the thread's number is not in its descriptor";
    if (!tam_is_readable(links_of(pthread_self())->next))
        return "the thread's descriptor is in no list";
    tam_syscall(SYS_prctl, PR_GET_TID_ADDRESS, &list_lock);

    pthread_key_t key;
    if (pthread_key_create(&key, NULL) != 0)
        return NULL;
    pthread_setspecific(key, &key);
    void *value = NULL;
    tam_peek(&value, self->key_values + key, sizeof value);
    pthread_key_delete(key);
    return value == &key ? NULL : "the table of key values is not in the thread's descriptor";
}

size_t tam_libc_stack_overhead(void)
{
    return 0;
}

bool tam_libc_find_stack(pthread_t handle, struct tam_stack_bounds *stack)
{
    const struct descriptor *thread = descriptor_of(handle);
    if (!thread->stack_high)
        return false;
    *stack = (struct tam_stack_bounds){thread->stack_high - thread->stack_bytes, thread->stack_high,
                                       thread->guard_bytes > 0};
    return true;
}

// Every thread is in the list.
pthread_t tam_libc_find_thread(const char *sp, int id)
{
    (void)sp;
    (void)id;
    return 0;
}

bool tam_libc_lists_running_threads(void)
{
    return true;
}

bool tam_libc_lists_finished_threads(void)
{
    return false;
}

bool tam_libc_newest_threads(uintptr_t newest[2])
{
    (void)newest;
    return false;
}

bool tam_libc_list_threads(bool (*found)(struct tam_listed_thread thread), bool is_still)
{
    (void)is_still; // Every listed thread has a record by then.
    struct tam_cycle_check cycle = {0};
    pthread_t self = pthread_self();
    pthread_t handle = __atomic_load_n(&links_of(self)->next, __ATOMIC_ACQUIRE);
    while (handle != self) {
        struct links links;
        struct descriptor thread;
        if (tam_thread_is_alive(tam_thread_by_handle(handle)))
            links.next = __atomic_load_n(&links_of(handle)->next, __ATOMIC_ACQUIRE);
        else if (!tam_peek(&links, links_of(handle), sizeof links) ||
                 !tam_peek(&thread, descriptor_of(handle), sizeof thread) ||
                 !found((struct tam_listed_thread){.handle = handle, .id = thread.id}))
            return false;
        if (tam_walks_in_circles(&cycle, handle))
            return false;
        handle = links.next;
    }
    return true;
}

bool tam_libc_can_lock_threads(void)
{
    return list_lock != NULL;
}

bool tam_libc_try_lock_threads(void)
{
    return __atomic_compare_exchange_n(list_lock, &(uint32_t){0}, descriptor_of(pthread_self())->id,
                                       false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

void tam_libc_unlock_threads(void)
{
    enum { FUTEX_WAKE_SHARED = 1 };
    __atomic_store_n(list_lock, 0, __ATOMIC_SEQ_CST);
    tam_syscall(SYS_futex, list_lock, FUTEX_WAKE_SHARED, 1);
}

// A thread is started and listed under the lock.
bool tam_libc_may_be_starting(pthread_t handle)
{
    (void)handle;
    return false;
}

// Nothing is allocated or freed after the destructors.
bool tam_libc_is_exiting(void)
{
    return false;
}

bool tam_libc_may_await_join(pthread_t handle)
{
    // A join unmaps the descriptor, whose first word is its own address.
    pthread_t self;
    return tam_peek(&self, handle, sizeof(tam_word)) && self == handle;
}

void tam_libc_report_keys(const struct tam_visit *visit, pthread_t handle)
{
    const struct descriptor *thread = descriptor_of(handle);
    tam_report(visit, TAM_ROOT_KEY, &thread->result, &thread->result + 1);
    if (thread->key_values)
        tam_report(visit, TAM_ROOT_KEY, thread->key_values, thread->key_values + PTHREAD_KEYS_MAX);
}

void tam_libc_visit_keys(pthread_t handle, void (*visit)(long key, uintptr_t value, void *context),
                         void *context)
{
    void *const *values = descriptor_of(handle)->key_values;
    for (long key = 0; values && key < PTHREAD_KEYS_MAX; key++)
        if (values[key])
            visit(key, (uintptr_t)values[key], context);
}

void tam_libc_report_result(tam_reporter *report, const struct tam_visit *visit, pthread_t handle)
{
    void *const *result = &descriptor_of(handle)->result;
    report(visit, TAM_ROOT_KEY, result, result + 1);
}

void *tam_libc_call_noticing_longjmp(void *(*function)(void *), void *argument,
                                     void (*on_longjmp)(void *))
{
    (void)on_longjmp;
    return function(argument);
}

typedef int thread_creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

// Visible only in a static link, where the reference to thrd_create brings it in.
extern thread_creator static_creator __asm__("__pthread_create") __attribute__((weak)) TAM_HIDDEN;
__attribute__((used)) static __typeof__(thrd_create) *const brings_in_creator = thrd_create;

int tam_libc_create_thread(pthread_t *handle, const pthread_attr_t *attributes,
                           void *(*function)(void *), void *argument)
{
    static thread_creator *found;
    thread_creator *create =
        static_creator ? static_creator : __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!create) {
        create = (thread_creator *)dlsym(dlopen("libc.so", RTLD_LAZY), "pthread_create");
        __atomic_store_n(&found, create, __ATOMIC_RELAXED);
    }
    return create ? create(handle, attributes, function, argument) : EAGAIN;
}

// Stands in for musl's, because only a record leads to the result of a thread that has finished.
__attribute__((visibility("default"))) int pthread_create(pthread_t *handle,
                                                          const pthread_attr_t *attributes,
                                                          void *(*function)(void *), void *argument)
{
    // A record would make the thread known.
    if (tam_threads_choice_is_known())
        return tam_libc_create_thread(handle, attributes, function, argument);
    return tam_launch_thread(handle, attributes, function, argument, false);
}

// These stand in for musl's too, which would let a set that memset has filled block the stop
// signal.
__attribute__((visibility("default"))) int pthread_sigmask(int how, const sigset_t *set,
                                                           sigset_t *old_set)
{
    uint64_t signals = set ? *(const tam_word *)set : 0;
    if (how != SIG_UNBLOCK)
        signals &= ~tam_signal_bit(tam_libc_signal);
    long result =
        tam_syscall(SYS_rt_sigprocmask, how, set ? &signals : NULL, old_set, sizeof signals);
    // As in musl, the program is never shown the three signals that libc reserves.
    if (result == 0 && old_set)
        *(tam_word *)old_set &= ~(tam_signal_bit(32) | tam_signal_bit(33) | tam_signal_bit(34));
    return (int)-result;
}

__attribute__((visibility("default"))) int sigprocmask(int how, const sigset_t *set,
                                                       sigset_t *old_set)
{
    int error = pthread_sigmask(how, set, old_set);
    if (error)
        errno = error;
    return error ? -1 : 0;
}
