#include "roots/threads/launch.h"

#include "gc/os/slab.h"
#include "roots/threads/activity.h"
#include "roots/threads/linux/libc.h"
#include "roots/threads/linux/scheduling.h"

#include <errno.h>
#include <limits.h>

// Enough for the program's mark procedures, without the default's 8 MiB of address space.
#define INTERNAL_STACK_BYTES TAM_MIB

enum { UNDECIDED, ACCEPTED, REFUSED };

// From pthread_create until the new thread has picked it up.
struct launch {
    struct launch *next;
    struct launch **link;
    void *argument;
    void *(*function)(void *);
    void (*internal_function)(void *);
    uint32_t *verdict; // Where an internal thread says whether it has started.
    bool must_adopt;   // The process's scheduling.
    bool registered;
};

static struct tam_slab slab = {.size = sizeof(struct launch)};
static struct launch *launches;
// Starters sleep on this count, as a verdict's own word may be gone before it could be woken.
static uint32_t verdicts_given;

static struct launch *add_launch(struct launch request)
{
    tam_lock(&tam_threads_lock);
    tam_threads_check_process(); // Later, a child of _Fork would forget this with its parent's.
    struct launch *launch = tam_slab_take(&slab);
    if (launch) {
        *launch = request;
        launch->next = launches;
        launch->link = &launches;
        if (launches)
            launches->link = &launch->next;
        launches = launch;
    }
    tam_unlock(&tam_threads_lock);
    return launch;
}

static void unlink_launch(struct launch *launch)
{
    *launch->link = launch->next;
    if (launch->next)
        launch->next->link = launch->link;
    tam_slab_give(&slab, launch);
}

static void *take_argument(struct launch *launch)
{
    tam_lock(&tam_threads_lock);
    void *argument = launch->argument;
    unlink_launch(launch);
    tam_unlock(&tam_threads_lock);
    return argument;
}

static void *run_program_thread(void *data)
{
    struct launch *launch = data;
    struct tam_thread *self = tam_thread_self();
    if (self)
        self->registered = launch->registered;
    void *(*function)(void *) = launch->function;
    return function(take_argument(launch));
}

static void *run_internal_thread(void *data)
{
    struct launch *launch = data;
    void (*function)(void *) = launch->internal_function;
    uint32_t *verdict = launch->verdict;
    bool must_adopt = launch->must_adopt;
    void *argument = take_argument(launch);
    struct tam_thread *self = !must_adopt || tam_scheduling_adopt() ? tam_thread_self() : NULL;
    if (self) {
        self->internal = true;
        tam_opt_out();
    }
    __atomic_store_n(verdict, self ? ACCEPTED : REFUSED, __ATOMIC_RELEASE);
    __atomic_fetch_add(&verdicts_given, 1, __ATOMIC_RELEASE);
    tam_futex_wake(&verdicts_given, INT_MAX);
    if (!self)
        return NULL;
    function(argument);
    // It exits as an ordinary thread, since an inactive one is taken to be alive.
    tam_set_activity(&(struct tam_activity){0});
    self->was_internal = true;
    tam_compiler_barrier();
    self->internal = false; // If it is the last, the program's exit handlers run on it.
    return NULL;
}

static int start(pthread_t *handle, const pthread_attr_t *attributes, void *(*run)(void *),
                 struct launch request)
{
    // With a record, the caller will not need the lock again from a signal handler.
    struct launch *launch = tam_thread_self() ? add_launch(request) : NULL;
    if (!launch)
        return EAGAIN;
    int error = tam_libc_create_thread(handle, attributes, run, launch);
    if (error)
        take_argument(launch);
    return error;
}

int tam_launch_thread(pthread_t *handle, const pthread_attr_t *attributes,
                      void *(*function)(void *), void *argument, bool registered)
{
    return start(
        handle, attributes, run_program_thread,
        (struct launch){.function = function, .argument = argument, .registered = registered});
}

bool tam_thread_start_internal(void (*function)(void *), void *argument)
{
    // pthread_create would wait for a lock that dlopen holds while it waits for the caller's.
    if (tam_loader_is_held_by_caller())
        return false;
    // A helper of low priority would prolong every thread's pauses, so such a thread starts none.
    static _Thread_local bool was_refused;
    bool must_adopt = tam_scheduling_differs();
    if (must_adopt && was_refused)
        return false;
    // The caller waits until the thread has no more use for tam_threads_lock, since it might go on
    // to call _Fork.
    uint32_t verdict = UNDECIDED;

    int saved_errno = errno;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, INTERNAL_STACK_BYTES + tam_libc_stack_overhead());

    uint64_t mask = tam_block_signals();
    pthread_t handle;
    int error = start(&handle, &attributes, run_internal_thread,
                      (struct launch){.internal_function = function,
                                      .argument = argument,
                                      .verdict = &verdict,
                                      .must_adopt = must_adopt});
    while (error == 0) {
        uint32_t given = __atomic_load_n(&verdicts_given, __ATOMIC_ACQUIRE);
        if (__atomic_load_n(&verdict, __ATOMIC_ACQUIRE) != UNDECIDED)
            break;
        tam_futex_wait(&verdicts_given, given, TAM_FOREVER);
    }
    was_refused = verdict == REFUSED;
    tam_restore_signals(mask);

    pthread_attr_destroy(&attributes);
    errno = saved_errno;
    return error == 0 && !was_refused;
}

void tam_launches_report(const struct tam_visit *visit)
{
    for (const struct launch *launch = launches; launch; launch = launch->next)
        tam_report(visit, TAM_ROOT_KEY, &launch->argument, &launch->argument + 1);
}

void tam_launches_forget(void)
{
    while (launches)
        unlink_launch(launches);
}
