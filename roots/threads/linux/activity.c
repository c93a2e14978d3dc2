#include "roots/threads/activity.h"

#include "roots/report.h"
#include "roots/threads/linux/libc.h"
#include "roots/threads/linux/park.h"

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
static bool hook_exit(struct tam_thread *self)
{
    if (tam_unlikely(!self->has_exit_hook)) {
        pthread_once(&exit_key_once, create_exit_key);
        self->has_exit_hook = has_exit_key && pthread_setspecific(exit_key, self) == 0;
    }
    return self->has_exit_hook;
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
    if (activity->inactive && (self->internal || hook_exit(self)))
        tam_change_mode(self, TAM_RUNNING, TAM_INACTIVE);
}

// A thread that runs during a collection must not start another, which nothing would have stopped.
static bool may_run_during_collections(void)
{
    tam_threads_init();
    return tam_only_known_threads || tam_libc_can_lock_threads();
}

static void set_shielded(const bool *is_shielded)
{
    struct tam_thread *self = tam_thread_self();
    if (self)
        self->is_shielded = *is_shielded;
}

TAM_NOINLINE void *tam_call_inactive(void *(*function)(void *), void *argument)
{
    const struct tam_activity outer RESTORED_AT_SCOPE_EXIT = tam_current_activity();
    void *volatile kept_alive = argument;
    if (!outer.inactive)
        tam_set_activity(&(struct tam_activity){true, TAM_SPILL_REGISTERS()});
    // Whatever a longjmp's target expects, being active is safe.
    return tam_libc_call_noticing_longjmp(function, kept_alive, become_active);
}

void *tam_call_blocking(void *(*function)(void *), void *argument)
{
    if (may_run_during_collections() && tam_libc_sees_longjmp)
        return tam_call_inactive(function, argument);
    const bool outer __attribute__((cleanup(set_shielded), unused)) =
        tam_self && tam_self->is_shielded;
    set_shielded(&(bool){true});
    void *volatile kept_alive = argument;
    return function(kept_alive);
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
    struct tam_thread *self = tam_thread_self();
    if (!self || self->exiting)
        return;
    if (self->internal || may_run_during_collections())
        tam_set_activity(&(struct tam_activity){.inactive = true});
    else
        self->is_shielded = true;
}

void tam_opt_in(void)
{
    set_shielded(&(bool){false});
    become_active(NULL);
}
