// Taking up again a wait for asynchronous requests. A signal makes such a call report what it has
// done so far, as if it had waited.
#include "roots/threads/linux/calls/wait.h"

#include "gc/os/system.h"
#include "roots/threads/linux/calls/readable.h"

#include <time.h>

// The arguments of io_uring_enter, and its flags.
enum { TO_SUBMIT = 1, TO_AWAIT = 2, FLAGS = 3, EXTRAS = 4 };
enum { AWAITS = 1, HAS_EXTRAS = 8, HAS_DEADLINE = 32, HAS_REGISTERED_EXTRAS = 64 };

struct ring_extras {
    uint64_t others[2];
    const struct timespec *timeout;
};

// Those of io_getevents.
enum { LEAST_EVENTS = 1, MOST_EVENTS = 2, EVENTS = 3, EVENT_BYTES = 32 };

bool tam_completions_are_missing(const struct tam_wait *wait, long result)
{
    const long *arguments = wait->call.arguments;
    if (wait->shape.family != TAM_RING)
        return wait->shape.counts_events && result > 0 && result < arguments[LEAST_EVENTS];
    // The call does not wait unless it has submitted everything.
    return result > 0 && result == (unsigned)arguments[TO_SUBMIT] && (arguments[FLAGS] & AWAITS) &&
           (unsigned)arguments[TO_AWAIT];
}

// Further stops must not put a timeout off.
static long enter_ring(struct tam_wait *wait)
{
    struct tam_call call = wait->call;
    struct ring_extras extras;
    if ((call.arguments[FLAGS] & (HAS_EXTRAS | HAS_DEADLINE | HAS_REGISTERED_EXTRAS)) !=
            HAS_EXTRAS ||
        !tam_read_if_readable(&extras, call.arguments[EXTRAS], sizeof extras))
        return tam_doze_to_the_end(wait, &call);
    uint64_t timeout = tam_timeout_ns(TAM_TIMESPEC, (long)extras.timeout);
    if (timeout == TAM_FOREVER)
        return tam_doze_to_the_end(wait, &call);

    struct timespec left;
    extras.timeout = &left;
    call.arguments[EXTRAS] = (long)&extras;
    long result = TAM_CUT;
    for (uint64_t deadline = tam_now_ns() + timeout; result == TAM_CUT;) {
        uint64_t ns = tam_saturating_sub(deadline, tam_now_ns());
        left = (struct timespec){(long)(ns / TAM_NS_PER_S), (long)(ns % TAM_NS_PER_S)};
        result = tam_doze(wait, &call);
    }
    return result;
}

// If it had waited after all, the completions are still there and the second wait ends at once.
long tam_finish_ring_call(struct tam_wait *wait)
{
    long submitted = wait->result;
    if (submitted < 0) {
        submitted = enter_ring(wait);
        if (!wait->stopped || !tam_completions_are_missing(wait, submitted))
            return submitted;
    }
    wait->call.arguments[TO_SUBMIT] = 0;
    enter_ring(wait);
    return submitted;
}

long tam_finish_getting_events(struct tam_wait *wait)
{
    long *arguments = wait->call.arguments;
    long total = 0;
    for (long got = wait->result > 0 ? wait->result : 0;;) {
        total += got;
        arguments[LEAST_EVENTS] -= got;
        arguments[MOST_EVENTS] -= got;
        arguments[EVENTS] += got * EVENT_BYTES;
        got = tam_finish_timed_call(wait);
        if (got < 0)
            return total ? total : got;
        if (!wait->stopped || !tam_completions_are_missing(wait, got))
            return total + got;
    }
}
