#include "roots/threads/linux/detours.h"

#include "gc/os/system.h"
#include "roots/threads/linux/park.h"

#include <sys/syscall.h>

typedef void handler(int signal, siginfo_t *info, void *context);

#define EIGHT(each, high)                                                                          \
    each(high##0) each(high##1) each(high##2) each(high##3) each(high##4) each(high##5)            \
        each(high##6) each(high##7)
// Their numbers are octal.
#define EACH_DETOUR(each) EIGHT(each, 00) EIGHT(each, 01) EIGHT(each, 02) EIGHT(each, 03)

enum { DETOURS = 32 };

static handler *destinations[DETOURS];

// The actions that are in force for the signals in `detoured`.
static struct tam_signal_action actions[TAM_KERNEL_SIGNALS + 1];
static uint64_t detoured;

static _Thread_local volatile bool is_guarding;

static TAM_NOINLINE void take_detour(int signal, siginfo_t *info, void *context, size_t number)
{
    if ((signal == SIGSEGV || signal == SIGBUS) && is_guarding && info->si_code > 0 &&
        tam_context_fail_load(context))
        return;
    struct tam_thread *self = tam_self;
    if (self) {
        uint64_t pattern = __atomic_load_n(&self->idleness.pattern, __ATOMIC_RELAXED);
        __atomic_store_n(&self->idleness.handled_in, pattern, __ATOMIC_RELAXED);
        __atomic_store_n(&self->idleness.detoured_in, pattern, __ATOMIC_RELAXED);
        tam_end_dozing(self);
    }
    __atomic_load_n(&destinations[number], __ATOMIC_ACQUIRE)(signal, info, context);
}

#define DEFINE_DETOUR(number)                                                                      \
    static void detour_##number(int signal, siginfo_t *info, void *context)                        \
    {                                                                                              \
        take_detour(signal, info, context, number);                                                \
    }
EACH_DETOUR(DEFINE_DETOUR)

#define NAME_DETOUR(number) detour_##number,
static handler *const detours[DETOURS] = {EACH_DETOUR(NAME_DETOUR)};

// The detour for a handler, which may be one itself. DETOURS if all are taken.
static size_t number_for(handler *function)
{
    size_t number = 0;
    while (number < DETOURS && destinations[number] && destinations[number] != function &&
           detours[number] != function)
        number++;
    if (number < DETOURS && !destinations[number])
        __atomic_store_n(&destinations[number], function, __ATOMIC_RELEASE);
    return number;
}

// The kernel has no compare-and-swap for actions, so another thread's change is put back.
static bool change_action(int signal, const struct tam_signal_action *from,
                          const struct tam_signal_action *to)
{
    struct tam_signal_action old;
    if (!tam_exchange_action(signal, to, &old))
        return false;
    if (old.handler == from->handler && old.flags == from->flags && old.mask == from->mask)
        return true;
    tam_exchange_action(signal, &old, NULL);
    return false;
}

static bool change_handler(int signal, struct tam_signal_action *action, handler *to)
{
    struct tam_signal_action before = *action;
    action->handler = to;
    return change_action(signal, &before, action);
}

enum tam_detours tam_detours_set_up(bool *any_new)
{
    enum tam_detours outcome = TAM_NO_HANDLERS;
    *any_new = false;
    for (int signal = 1; signal <= TAM_KERNEL_SIGNALS; signal++) {
        struct tam_signal_action action;
        if (signal == SIGKILL || signal == SIGSTOP || signal == tam_stop_signal)
            continue;
        if (!tam_exchange_action(signal, NULL, &action))
            return TAM_DETOURS_FAILED;
        // A handler with this flag is removed as the kernel sets out to run it.
        if (tam_action_is_handler(&action) || (action.flags & SA_RESETHAND))
            outcome = TAM_DETOURED;
        if (!tam_action_is_handler(&action))
            continue;
        size_t number = number_for(action.handler);
        if (number < DETOURS && action.handler == detours[number])
            continue;
        *any_new = true;
        if (number == DETOURS || !change_handler(signal, &action, detours[number]))
            return TAM_DETOURS_FAILED;
        actions[signal] = action;
        detoured |= tam_signal_bit(signal);
    }
    return outcome;
}

void tam_detours_take_down(void)
{
    for (; detoured; detoured &= detoured - 1) {
        int signal = __builtin_ctzll(detoured) + 1;
        change_handler(signal, &actions[signal], destinations[number_for(actions[signal].handler)]);
    }
}

// Where a detour leads if the program has no handler. The signal comes again as this returns.
static void die_by_default(int signal, siginfo_t *info, void *context)
{
    (void)info;
    (void)context;
    tam_exchange_action(signal, &(struct tam_signal_action){0}, NULL);
    tam_syscall(SYS_tgkill, tam_syscall(SYS_getpid), tam_syscall(SYS_gettid), signal);
}

// The program's mask and flags stay, for the sake of its other threads' faults.
static struct tam_fault_guard put_up(int signal)
{
    struct tam_fault_guard guard = {.signal = signal};
    if (!tam_exchange_action(signal, NULL, &guard.before))
        return guard;
    size_t number =
        number_for(tam_action_is_handler(&guard.before) ? guard.before.handler : die_by_default);
    if (number == DETOURS)
        return guard;
    guard.meanwhile = guard.before;
    guard.meanwhile.handler = detours[number];
    guard.meanwhile.flags = (guard.before.flags | SA_SIGINFO) & ~(unsigned long)SA_RESETHAND;
    tam_set_signal_restorer(&guard.meanwhile);
    guard.is_up = change_action(signal, &guard.before, &guard.meanwhile);
    return guard;
}

void tam_detours_begin_guard(struct tam_guard *guard)
{
    uint64_t mask = ~(tam_signal_bit(SIGSEGV) | tam_signal_bit(SIGBUS) | tam_signal_bit(SIGSYS));
    guard->has_masked = tam_change_mask(SIG_SETMASK, mask, &guard->mask);
    // A handler that has called the collector, which runs on a stack of its own, may have frames
    // there.
    guard->has_disabled =
        tam_syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, &guard->altstack) == 0;
    guard->faults[0] = put_up(SIGSEGV);
    guard->faults[1] = put_up(SIGBUS);
}

void tam_detours_end_guard(const struct tam_guard *guard)
{
    for (size_t i = 0; i < TAM_COUNT(guard->faults); i++) {
        const struct tam_fault_guard *fault = &guard->faults[i];
        if (fault->is_up)
            change_action(fault->signal, &fault->meanwhile, &fault->before);
    }
    if (guard->has_disabled)
        tam_syscall(SYS_sigaltstack, &guard->altstack, NULL);
    if (guard->has_masked)
        tam_change_mask(SIG_SETMASK, guard->mask, NULL);
}

size_t tam_detours_load(tam_word *to, const tam_word *from, size_t count)
{
    is_guarding = true;
    size_t done = count ? count - tam_try_load(to, from, count) : 0;
    is_guarding = false;
    return done;
}

size_t tam_detours_guard_copy(tam_word *to, const tam_word *from, size_t count)
{
    struct tam_guard guard;
    tam_detours_begin_guard(&guard);
    size_t done = tam_detours_load(to, from, count);
    tam_detours_end_guard(&guard);
    return done;
}
