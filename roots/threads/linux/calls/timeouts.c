// Taking a call with a timeout up again, so that it keeps its deadline.
#include "roots/threads/linux/calls/wait.h"

#include "gc/os/system.h"
#include "roots/threads/linux/calls/readable.h"

#include <errno.h>
#include <sys/syscall.h>

// A century, after which a deadline is as good as none.
#define LONGEST_SECONDS (INT64_C(100) * 365 * 24 * 3600)

// About what the scheduler may add to any wait.
#define TOLERABLE_DELAY (10 * TAM_NS_PER_MS)

// Either a timespec or a timeval.
struct span {
    long seconds;
    long fraction;
};

static uint64_t ns_per_fraction(enum tam_argument_form form)
{
    return form == TAM_TIMEVAL ? 1000 : 1;
}

uint64_t tam_timeout_ns(enum tam_argument_form form, long argument)
{
    if (form == TAM_MILLISECONDS)
        return (int)argument < 0 ? TAM_FOREVER : (uint64_t)(int)argument * TAM_NS_PER_MS;
    struct span span;
    if (!argument || !tam_read_if_readable(&span, argument, sizeof span) ||
        span.seconds > LONGEST_SECONDS)
        return TAM_FOREVER;
    return (uint64_t)span.seconds * TAM_NS_PER_S + (uint64_t)span.fraction * ns_per_fraction(form);
}

static struct span span_until(enum tam_argument_form form, uint64_t deadline_ns)
{
    uint64_t ns = tam_saturating_sub(deadline_ns, tam_now_ns());
    return (struct span){(long)(ns / TAM_NS_PER_S),
                         (long)(ns % TAM_NS_PER_S / ns_per_fraction(form))};
}

long tam_doze_until(struct tam_wait *wait, struct tam_call call, enum tam_argument_form form,
                    int argument, uint64_t deadline_ns)
{
    long result;
    do {
        struct span left = span_until(form, deadline_ns);
        long ms = left.seconds * 1000 + (left.fraction + 999999) / 1000000;
        call.arguments[argument - 1] = form == TAM_MILLISECONDS ? ms : (long)&left;
        result = tam_doze(wait, &call);
    } while (result == TAM_CUT);
    return result;
}

static long doze_until(struct tam_wait *wait, uint64_t deadline_ns)
{
    return tam_doze_until(wait, wait->call, wait->shape.form, wait->shape.subject, deadline_ns);
}

// If the thread has slept just once since it left the handler, and was never preempted, then it ran
// from that moment until this call. Returns 0 if that is not so.
static uint64_t known_beginning(const struct tam_wait *wait)
{
    const struct tam_usage *then = &wait->thread->idleness.farewell.usage;
    const struct tam_usage *now = &wait->interrupted;
    if (!wait->was_asleep || !then->cpu_ns || now->sleeps != then->sleeps + 1 ||
        now->preemptions != then->preemptions)
        return 0;
    return then->clock_ns + (now->cpu_ns - then->cpu_ns);
}

// It ends late rather than early, by less than its length.
static long finish_undated(struct tam_wait *wait, uint64_t timeout)
{
    uint64_t beginning = known_beginning(wait);
    return doze_until(wait, (beginning ? beginning : wait->interrupted.clock_ns) + timeout);
}

// An event loop works out its timeout afresh after EINTR, which is better than being late. The
// thread dozes until the soonest moment at which the call could be due, and its next call is dated.
static long finish_or_interrupt(struct tam_wait *wait, uint64_t timeout)
{
    uint64_t last_awake = wait->thread->idleness.farewell.usage.clock_ns;
    bool began_just_now =
        wait->interrupted.clock_ns - last_awake <= tam_min(timeout / 16, TOLERABLE_DELAY);
    if (began_just_now || known_beginning(wait) || wait->thread->is_shielded)
        return finish_undated(wait, timeout);
    if (!last_awake || last_awake + timeout <= tam_now_ns())
        return -EINTR;
    long result = doze_until(wait, last_awake + timeout);
    return result == 0 || result == -EAGAIN ? -EINTR : result;
}

static long finish_counted_down(struct tam_wait *wait, uint64_t timeout)
{
    uint64_t deadline = wait->interrupted.clock_ns + timeout;
    long result = doze_until(wait, deadline);
    // Like the kernel, this passes over an argument that is read-only, which clock_getres detects.
    struct span *left = (void *)wait->call.arguments[wait->shape.subject - 1];
    if (tam_syscall(SYS_clock_getres, CLOCK_MONOTONIC, left) == 0)
        *left = span_until(wait->shape.form, deadline);
    return result;
}

long tam_finish_timed_call(struct tam_wait *wait)
{
    const struct tam_call_shape *shape = &wait->shape;
    const long *arguments = wait->call.arguments;
    if (shape->family == TAM_KERNEL_TIMED) {
        long result = tam_doze_to_the_end(wait, &(struct tam_call){.number = SYS_restart_syscall});
        // An emulator lacks that call, and a sandbox may refuse it.
        if (result != -ENOSYS && result != -EPERM)
            return result;
        if (!wait->call_is_whole)
            return -EINTR;
        if (shape->remainder && arguments[shape->remainder - 1])
            return doze_until(
                wait, wait->interrupted.clock_ns +
                          tam_min(tam_timeout_ns(shape->form, arguments[shape->remainder - 1]),
                                  LONGEST_SECONDS * TAM_NS_PER_S));
    }
    uint64_t timeout =
        shape->subject ? tam_timeout_ns(shape->form, arguments[shape->subject - 1]) : TAM_FOREVER;
    if (timeout == TAM_FOREVER)
        return tam_doze_to_the_end(wait, &wait->call);
    if (shape->family == TAM_COUNTED_DOWN)
        return finish_counted_down(wait, timeout);
    return shape->family == TAM_UNDATED_EINTR ? finish_or_interrupt(wait, timeout)
                                              : finish_undated(wait, timeout);
}
