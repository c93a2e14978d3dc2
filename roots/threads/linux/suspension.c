#include "roots/threads/linux/suspension.h"

#include "gc/os/system.h"
#include "gc/os/vector.h"
#include "roots/threads/activity.h"
#include "roots/threads/linux/stop.h"

#include <limits.h>

struct suspension {
    pthread_t handle;
    bool done;
};

// Threads that were suspended after they had ended. Boehm's interface remembers that.
static TAM_VECTOR(pthread_t) ended;

// Returns whether it was there.
static bool forget_ended(pthread_t handle)
{
    for (size_t i = 0; i < ended.count; i++) {
        if (pthread_equal(ended.items[i], handle)) {
            ended.items[i] = ended.items[--ended.count];
            return true;
        }
    }
    return false;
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

// Runs with the loader frozen, or the thread might be left holding the loader's lock.
static void suspend_other(void *data)
{
    struct suspension *suspension = data;
    if (!tam_lock_within(&tam_collector_lock, 10 * TAM_NS_PER_MS))
        return;
    tam_lock(&tam_heap_lock); // Or the thread might be left holding it.
    suspension->done = tam_threads_stop(
        (struct tam_stop_request){.may_give_way = true, .must_park = suspension->handle});
    if (suspension->done) {
        struct tam_thread *thread = tam_thread_by_handle(suspension->handle);
        forget_ended(suspension->handle);
        if (tam_thread_is_alive(thread))
            __atomic_fetch_or(&thread->state, TAM_SUSPENDED, __ATOMIC_SEQ_CST);
        else
            (void)tam_vector_push(&ended, suspension->handle);
        tam_threads_resume();
    }
    tam_unlock(&tam_heap_lock);
    tam_unlock(&tam_collector_lock);
    // It may have been woken to take one of these, and to wake the next waiter in its turn.
    tam_futex_wake(&tam_heap_lock.state, INT_MAX);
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
    TAM_LOCK_SCOPE();
    forget_ended(handle);
    clear_flags(handle, TAM_SUSPENDED);
}

bool tam_is_thread_suspended(pthread_t handle)
{
    TAM_LOCK_SCOPE();
    // The ended one may have been joined, and a new thread may have its handle.
    if (forget_ended(handle) && tam_thread_id_of(handle) == 0)
        return tam_vector_push(&ended, handle);
    return clear_flags(handle, 0) & TAM_SUSPENDED;
}

// The program could change a signal's handler, so no thread may be left with its signals open.
bool tam_stop_by_hand(void)
{
    return tam_threads_stop((struct tam_stop_request){.wakes_all = true});
}

void tam_resume_by_hand_and_unlock(void)
{
    tam_threads_resume();
    tam_unlock(&tam_collector_lock);
    tam_admit_signals();
}
