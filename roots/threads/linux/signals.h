// The stop signal, and the signal masks around a stop.
//
// The signal is shared with libc, and with any other copy of Tamis in the process. Whichever copy
// installs its handler first serves them all, since each signal names the function that it is for.
// So the layout of tam_addressee, and the way in which signals are marked, must never change.
#pragma once

#include "roots/threads/linux/context.h"

enum { TAM_KERNEL_SIGNALS = 64 };

// A set of signals as the kernel has it.
TAM_INLINE uint64_t tam_signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

// Those that a thread brings on itself.
TAM_INLINE uint64_t tam_fault_signals(void)
{
    return tam_signal_bit(SIGSEGV) | tam_signal_bit(SIGBUS) | tam_signal_bit(SIGILL) |
           tam_signal_bit(SIGFPE) | tam_signal_bit(SIGTRAP) | tam_signal_bit(SIGSYS);
}

struct tam_addressee {
    // Runs on the signalled thread, with all signals blocked.
    void (*on_signal)(struct tam_addressee *addressee, ucontext_t *context);
};

extern TAM_HIDDEN int tam_stop_signal;

// Set when the calling thread gets the stop signal from libc, as for a setuid.
extern TAM_HIDDEN _Thread_local volatile bool tam_libc_has_signalled;

void tam_signals_init(void);

// Call before sending the signal: libc replaces the handler now and then. False if that is refused.
bool tam_install_stop_handler(void);
// Returns 0 or an error number. The addressee must never be unmapped.
int tam_send_stop_signal(int process_id, int thread_id, struct tam_addressee *addressee);

// Reads a signal's action into `old`, then sets it. Either may be NULL. False if it is refused.
bool tam_exchange_action(int signal, const struct tam_signal_action *action,
                         struct tam_signal_action *old);
bool tam_action_is_handler(const struct tam_signal_action *action);

// The kernel's own call, which leaves out none of libc's signals. False if it is refused.
bool tam_change_mask(int how, uint64_t signals, uint64_t *old_mask);

void tam_omit_stop_signal(sigset_t *set);
// Blocks all the others that are the program's, and returns the mask to restore.
uint64_t tam_block_signals(void);
void tam_restore_signals(uint64_t mask);

// No handler may run on the thread that leads a stop. It could move a pointer behind the markers'
// backs, or wait for a stopped thread, as a profiler's does. These two bracket the stop itself.
// Only tam_admit_signals lets the program's signals in again.
bool tam_hold_back_signals(void);
void tam_admit_stop_signal(void);
// Does nothing unless the calling thread has held its signals back. A handler may exit or jump.
void tam_admit_signals(void);
