#include "roots/threads/activity.h"

#include "gc/os/system.h"
#include "roots/report.h"
#include "roots/threads/linux/libc.h"
#include "roots/threads/linux/park.h"
#include "roots/threads/linux/stop.h"

#include <limits.h>

#define RESTORED_AT_SCOPE_EXIT __attribute__((cleanup(tam_set_activity), unused))

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static void become_active(void *unused)
{
    (void)unused;
    tam_set_activity(&(struct tam_activity){0});
}

static void on_exit_of_thread(void *self)
{
    ((struct tam_thread *)self)->exiting = true;
    become_active(NULL);
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_exit_of_thread) == 0;
}

// A stop takes an inactive thread to be alive without asking, so none may exit that way.
static bool watch_exit(struct tam_thread *self)
{
    if (tam_unlikely(!self->watches_exit)) {
        pthread_once(&exit_key_once, create_exit_key);
        self->watches_exit = has_exit_key && pthread_setspecific(exit_key, self) == 0;
    }
    return self->watches_exit;
}

struct tam_activity tam_current_activity(void)
{
    const struct tam_thread *self = tam_self;
    if (!self)
        return (struct tam_activity){0};
    return (struct tam_activity){tam_thread_mode(self) == TAM_INACTIVE, self->saved_sp};
}

void tam_set_activity(const struct tam_activity *activity)
{
    struct tam_thread *self = tam_thread_self();
    if (!self)
        return;
    if (tam_thread_mode(self) == TAM_INACTIVE)
        tam_change_mode(self, TAM_INACTIVE, TAM_RUNNING);
    self->saved_sp = activity->saved_sp;
    self->fake_stack = tam_own_fake_stack();
    if (activity->inactive && (self->internal || watch_exit(self)))
        tam_change_mode(self, TAM_RUNNING, TAM_INACTIVE);
}

TAM_NOINLINE void *tam_call_inactive(void *(*function)(void *), void *argument)
{
    const struct tam_activity outer RESTORED_AT_SCOPE_EXIT = tam_current_activity();
    void *volatile kept_alive = argument;
    if (!outer.inactive)
        tam_set_activity(&(struct tam_activity){true, TAM_SPILL_REGISTERS()});
    // Whatever a longjmp's target expects, being active is safe.
    return tam_libc_call_watching_longjmp(function, kept_alive, become_active);
}

void *tam_call_active(void *(*function)(void *), void *argument)
{
    if (!tam_current_activity().inactive)
        return function(argument);
    const struct tam_activity outer RESTORED_AT_SCOPE_EXIT = tam_current_activity();
    become_active(NULL);
    return function(argument);
}

void tam_opt_out(void)
{
    const struct tam_thread *self = tam_thread_self();
    if (self && !self->exiting)
        tam_set_activity(&(struct tam_activity){.inactive = true});
}

static void *suspend_self(void *unused)
{
    struct tam_thread *self = tam_self;
    tam_lock(&tam_threads_lock);
    if (self && tam_thread_mode(self) == TAM_INACTIVE)
        __atomic_fetch_or(&self->state, TAM_SUSPENDED, __ATOMIC_SEQ_CST);
    tam_unlock(&tam_threads_lock);
    return unused;
}

struct suspension {
    pthread_t handle;
    bool done;
};

// Runs with the loader frozen, or the thread might be left holding the loader's lock.
static void suspend_other(void *data)
{
    struct suspension *suspension = data;
    if (!tam_lock_within(&tam_collector_lock, 10 * TAM_NS_PER_MS))
        return;
    suspension->done = tam_threads_stop((struct tam_stop_steps){0});
    if (suspension->done) {
        struct tam_thread *thread = tam_thread_by_handle(suspension->handle);
        if (tam_thread_is_alive(thread))
            __atomic_fetch_or(&thread->state, TAM_SUSPENDED, __ATOMIC_SEQ_CST);
        tam_threads_resume();
    }
    tam_unlock(&tam_collector_lock);
    // It may have been woken to take one of these, and to wake the next waiter in its turn.
    tam_futex_wake(&tam_collector_lock.state, INT_MAX);
    tam_futex_wake(&tam_threads_lock.state, INT_MAX);
}

void tam_suspend_thread(pthread_t handle)
{
    if (pthread_equal(handle, pthread_self())) {
        tam_call_inactive(suspend_self, NULL);
        return;
    }
    for (struct suspension suspension = {.handle = handle}; !suspension.done && tam_thread_self();)
        tam_roots_enter(suspend_other, &suspension);
}

// Clears these flags and returns the state from before.
static uint32_t clear_flags(pthread_t handle, uint32_t flags)
{
    TAM_LOCK_SCOPE();
    tam_lock(&tam_threads_lock);
    struct tam_thread *thread = tam_thread_by_handle(handle);
    uint32_t state = thread ? __atomic_fetch_and(&thread->state, ~flags, __ATOMIC_SEQ_CST) : 0;
    if (state & flags)
        tam_futex_wake(&thread->state, INT_MAX);
    tam_unlock(&tam_threads_lock);
    return state;
}

void tam_resume_thread(pthread_t handle)
{
    clear_flags(handle, TAM_SUSPENDED);
}

bool tam_is_thread_suspended(pthread_t handle)
{
    return clear_flags(handle, 0) & TAM_SUSPENDED;
}
