#include "roots/threads/linux/signals.h"

#include "gc/os/settings.h"
#include "gc/os/system.h"
#include "roots/threads/linux/libc.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

// These mean nothing but for SIGCHLD. Together they say that a handler belongs to a copy of Tamis.
enum { HANDLER_MARK = SA_NOCLDSTOP | SA_NOCLDWAIT };

int tam_stop_signal;
_Thread_local volatile bool tam_libc_has_signalled;

// Our signals carry an address to call, so another process must be unable to forge one.
static uint64_t secret;

static void (*displaced_handler)(int, siginfo_t *, void *);

static _Thread_local struct {
    bool in_force;
    uint64_t old_mask;
} held_back;

// The same in every copy. It is a digest because libc makes its own secrets of these bytes.
static uint64_t process_secret(void)
{
    uint64_t seeds[2];
    memcpy(seeds, (const void *)getauxval(AT_RANDOM), sizeof seeds);
    return tam_random(&seeds[0]) ^ tam_random(&seeds[1]);
}

void tam_signals_init(void)
{
    secret = process_secret();
    size_t signal = (size_t)tam_libc_signal;
    tam_setting_count("TAMIS_STOP_SIGNAL", (size_t)SIGRTMIN, (size_t)SIGRTMAX, &signal);
    __atomic_store_n(&tam_stop_signal, (int)signal, __ATOMIC_RELAXED);
}

bool tam_exchange_action(int signal, const struct tam_signal_action *action,
                         struct tam_signal_action *old)
{
    return tam_syscall(SYS_rt_sigaction, signal, action, old, sizeof action->mask) == 0;
}

bool tam_action_is_handler(const struct tam_signal_action *action)
{
    return (uintptr_t)action->handler != (uintptr_t)SIG_DFL &&
           (uintptr_t)action->handler != (uintptr_t)SIG_IGN;
}

static void dispatch(int signal, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER && info->si_timerid == (int)secret &&
        info->si_overrun == (int)(secret >> 32)) {
        struct tam_addressee *addressee = info->si_value.sival_ptr;
        addressee->on_signal(addressee, context);
        return;
    }
    void (*handler)(int, siginfo_t *, void *) =
        __atomic_load_n(&displaced_handler, __ATOMIC_RELAXED);
    tam_libc_has_signalled = true;
    if (handler)
        handler(signal, info, context);
}

bool tam_install_stop_handler(void)
{
    struct tam_signal_action current;
    if (!tam_exchange_action(tam_stop_signal, NULL, &current))
        return false;
    if (tam_action_is_handler(&current)) {
        if ((current.flags & HANDLER_MARK) == HANDLER_MARK)
            return true;
        __atomic_store_n(&displaced_handler, current.handler, __ATOMIC_RELAXED);
    }
    // Blocking every signal keeps the program's handlers, and cancellation, off a parked thread.
    struct tam_signal_action ours = {.handler = dispatch,
                                     .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | HANDLER_MARK,
                                     .mask = UINT64_MAX};
    tam_set_signal_restorer(&ours);
    return tam_exchange_action(tam_stop_signal, &ours, NULL);
}

int tam_send_stop_signal(int process_id, int thread_id, struct tam_addressee *addressee)
{
    // It claims to come from a timer, the only sort that execve discards: any other would kill the
    // new program.
    siginfo_t info;
    memset(&info, 0, sizeof info);
    info.si_signo = tam_stop_signal;
    info.si_code = SI_TIMER;
    info.si_timerid = (int)secret;
    info.si_overrun = (int)(secret >> 32);
    info.si_value.sival_ptr = addressee;
    return (int)-tam_syscall(SYS_rt_tgsigqueueinfo, process_id, thread_id, tam_stop_signal, &info);
}

void tam_omit_stop_signal(sigset_t *set)
{
    // Not sigdelset, which refuses the signals that libc reserves.
    int signal = __atomic_load_n(&tam_stop_signal, __ATOMIC_RELAXED);
    *(tam_word *)set &= ~tam_signal_bit(signal ? signal : tam_libc_signal);
}

bool tam_change_mask(int how, uint64_t signals, uint64_t *old_mask)
{
    return tam_syscall(SYS_rt_sigprocmask, how, &signals, old_mask, sizeof signals) == 0;
}

uint64_t tam_block_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    tam_omit_stop_signal(&all);
    uint64_t old_mask = 0;
    tam_change_mask(SIG_BLOCK, *(const tam_word *)&all, &old_mask);
    return old_mask;
}

// Not pthread_sigmask, which would unblock the signal that libc has blocked in a timer's thread.
void tam_restore_signals(uint64_t mask)
{
    tam_change_mask(SIG_SETMASK, mask & ~tam_signal_bit(tam_libc_signal), NULL);
}

bool tam_hold_back_signals(void)
{
    // The kernel ends a process that blocks the signal for a fault. The stop signal is blocked too,
    // or two copies of Tamis could each park the other's leader.
    if (!tam_change_mask(SIG_BLOCK, ~tam_fault_signals(),
                         held_back.in_force ? NULL : &held_back.old_mask))
        return false;
    held_back.in_force = true;
    return true;
}

void tam_admit_stop_signal(void)
{
    tam_change_mask(SIG_UNBLOCK, tam_signal_bit(tam_stop_signal), NULL);
}

void tam_admit_signals(void)
{
    if (!held_back.in_force)
        return;
    held_back.in_force = false;
    tam_change_mask(SIG_SETMASK, held_back.old_mask, NULL);
}
