// A system call that a stop has interrupted, and that the signal's handler is taking to its end.
#pragma once

#include "roots/threads/linux/calls/stub.h"
#include "roots/threads/thread.h"

// A result that no system call gives: a later stop has interrupted the call, which did nothing.
#define TAM_CUT (-4099)

enum tam_call_family {
    TAM_LEFT_ALONE,
    TAM_UNTIMED,       // Or its deadline is absolute. Either way it can be made again as it is.
    TAM_KERNEL_TIMED,  // The kernel keeps its deadline for restart_syscall.
    TAM_COUNTED_DOWN,  // The kernel has left the remaining time in its argument.
    TAM_UNDATED,       // Nothing says when it began.
    TAM_UNDATED_EINTR, // The same, but callers expect EINTR even with no handler, after Ctrl-Z.
    TAM_RING,          // io_uring_enter.
    TAM_RECEIVING,
    TAM_SENDING,
};

// What a call's timeout or data argument is.
enum tam_argument_form {
    TAM_ABSENT_ARGUMENT,
    TAM_MILLISECONDS,
    TAM_TIMESPEC,
    TAM_TIMEVAL,
    TAM_BUFFER, // Followed by its size.
    TAM_IOVECS, // Followed by their number.
    TAM_MESSAGE,
    TAM_MESSAGES,   // Followed by their number.
    TAM_BYTE_COUNT, // Of a file.
};

// Arguments are counted from 1, so that 0 stands for none.
struct tam_call_shape {
    enum tam_call_family family : 8;
    enum tam_argument_form form : 8;
    uint8_t subject;   // The timeout or the data.
    uint8_t remainder; // Where a sleep may store the time that it had left.
    uint8_t flags;     // MSG_ flags.
    bool writes_third; // Its descriptor is that argument, and not the first.
    bool counts_events;
    bool awaits_signals;
    bool sets_mask;
    bool restarts;          // The kernel sets it up again for any handler with SA_RESTART.
    bool never_interrupted; // The program's handlers do not make it fail.
};

struct tam_wait {
    struct tam_thread *thread;
    ucontext_t *context;
    uintptr_t site;
    struct tam_call call;
    struct tam_call_shape shape;
    long result; // As the stop left it. TAM_UNMADE if the kernel has set the call up again.
    struct tam_usage interrupted;
    bool call_is_whole; // Else its first argument is lost.
    bool was_asleep;    // The call is known to have begun to wait.
    bool stopped;       // A stop, and not the call itself, ended the latest doze.
};

// shapes.c
struct tam_call_shape tam_shape_of(const struct tam_call *call);

// doze.c. Makes a call on the program's behalf, with the program's signals open.
long tam_doze(struct tam_wait *wait, const struct tam_call *call);
// The same until the result is not TAM_CUT.
long tam_doze_to_the_end(struct tam_wait *wait, const struct tam_call *call);
// For a stop's handler, which may have interrupted a doze. It calls the first at once. The second
// goes back to the doze, and does not return.
void tam_notify_doze(const ucontext_t *context);
void tam_take_back_doze(const ucontext_t *context);
// Whether a signal is waiting that would have made the context's call fail with EINTR.
bool tam_interruption_is_pending(const ucontext_t *context);
// Whether a handler of the program's could have ended the call just before the stop's signal came.
bool tam_handler_may_have_returned(const struct tam_wait *wait);

// timeouts.c. Returns the call's result.
long tam_finish_timed_call(struct tam_wait *wait);
// TAM_FOREVER if the argument gives none.
uint64_t tam_timeout_ns(enum tam_argument_form form, long argument);
// Dozes in a call, which has a timeout of this form as this argument, until the deadline.
long tam_doze_until(struct tam_wait *wait, struct tam_call call, enum tam_argument_form form,
                    int argument, uint64_t deadline_ns);

// completions.c
// Whether a call that has returned this would have gone on waiting, but for a signal.
bool tam_completions_are_missing(const struct tam_wait *wait, long result);
long tam_finish_ring_call(struct tam_wait *wait);
long tam_finish_getting_events(struct tam_wait *wait);

// The rest is for calls that send or receive.

TAM_INLINE bool tam_is_sending(const struct tam_wait *wait)
{
    return wait->shape.family == TAM_SENDING;
}

TAM_INLINE long tam_descriptor_of(const struct tam_wait *wait)
{
    return wait->call.arguments[wait->shape.writes_third ? 2 : 0];
}

TAM_INLINE long tam_flags_of(const struct tam_wait *wait)
{
    return wait->shape.flags ? (int)wait->call.arguments[wait->shape.flags - 1] : 0;
}

// descriptors.c. These give false or 0 if the descriptor has no such thing.
bool tam_socket_option(const struct tam_wait *wait, int name, void *value, unsigned bytes);
int tam_socket_number(const struct tam_wait *wait, int name);
uint64_t tam_socket_timeout_ns(const struct tam_wait *wait);
// The kernel makes a read with this timeout again after a signal, and starts the timer afresh.
uint64_t tam_terminal_timeout_ns(const struct tam_wait *wait);
// Whether it is a pipe, or a socket with no timeout.
bool tam_descriptor_restarts_calls(const struct tam_wait *wait);
// How many bytes or messages the call waits for, if it has that many to move.
size_t tam_transfer_goal(const struct tam_wait *wait);

// transfers.c
// Whether a call that has returned this count would have gone on, but for a signal.
bool tam_transfer_is_short(const struct tam_wait *wait, long count);
long tam_finish_transfer(struct tam_wait *wait);
