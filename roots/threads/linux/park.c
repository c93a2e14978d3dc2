#include "roots/threads/linux/park.h"

#include "gc/os/system.h"
#include "roots/threads/linux/context.h"
#include "roots/threads/linux/libc.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

enum { FUTEX_WAIT = 0, FUTEX_WAIT_BITSET = 9, FUTEX_PRIVATE = 128, FUTEX_REALTIME = 256 };

struct tam_parking tam_parking __attribute__((aligned(64)));

void tam_park_reset(void)
{
    tam_parking = (struct tam_parking){0};
}

void tam_change_mode(struct tam_thread *self, uint32_t from, uint32_t to)
{
    // Sequentially consistent: a release either sees this waiter or is seen by its futex wait.
    for (;;) {
        uint32_t releases = __atomic_load_n(&tam_parking.releases, __ATOMIC_SEQ_CST);
        uint32_t state = from;
        if (__atomic_compare_exchange_n(&self->state, &state, to, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
            return;
        if (state & TAM_SUSPENDED) {
            tam_futex_wait(&self->state, state, TAM_FOREVER);
            continue;
        }
        __atomic_fetch_add(&tam_parking.waiters, 1, __ATOMIC_SEQ_CST);
        tam_futex_wait(&tam_parking.releases, releases, TAM_FOREVER);
        __atomic_fetch_sub(&tam_parking.waiters, 1, __ATOMIC_SEQ_CST);
    }
}

// Bit n - 1 stands for signal n.
static uint64_t signals_to_deliver(const ucontext_t *context)
{
    uint64_t pending = 0;
    tam_syscall(SYS_rt_sigpending, &pending, sizeof pending);
    return pending & ~*(const tam_word *)&context->uc_sigmask;
}

static bool any_interrupts_calls(uint64_t signals)
{
    for (int signal = 1; signal <= TAM_KERNEL_SIGNALS; signal++, signals >>= 1) {
        if (!(signals & 1))
            continue;
        struct tam_signal_action action;
        if (tam_exchange_action(signal, NULL, &action) && tam_action_is_handler(&action) &&
            !(action.flags & SA_RESTART))
            return true;
    }
    return false;
}

// The kernel has moved the thread back onto the system call, which it is about to make again.
static bool is_in_untimed_wait(const ucontext_t *context, long call[6])
{
    if (!tam_context_next_syscall(context, SYS_futex, call) || call[3] != 0)
        return false;
    int operation = (int)call[1] & ~(FUTEX_PRIVATE | FUTEX_REALTIME);
    return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
}

// Returns the result that the thread's call should have, or -EAGAIN to let it make the call itself.
static long linger(const ucontext_t *context, const long call[6])
{
    int operation = FUTEX_WAIT_BITSET | ((int)call[1] & FUTEX_PRIVATE);
    uint32_t bits = (call[1] & FUTEX_WAIT_BITSET) ? (uint32_t)call[5] : UINT32_MAX;
    for (;;) {
        uint64_t now = tam_now_ns();
        uint64_t slice = __atomic_load_n(&tam_parking.slice_ns, __ATOMIC_RELAXED);
        if (slice == 0 || now > __atomic_load_n(&tam_parking.linger_until, __ATOMIC_RELAXED))
            return -EAGAIN;
        struct timespec deadline = {.tv_sec = (time_t)((now + slice) / TAM_NS_PER_S),
                                    .tv_nsec = (long)((now + slice) % TAM_NS_PER_S)};
        long result = tam_syscall(SYS_futex, call[0], operation, call[2], &deadline, NULL, bits);
        if (result != -ETIMEDOUT)
            return result == 0 ? 0 : -EAGAIN;
        uint64_t signals = signals_to_deliver(context);
        if (signals)
            return any_interrupts_calls(signals) ? -EINTR : -EAGAIN;
    }
}

// Fails if the stop that sent the signal has given up.
static bool answer(struct tam_thread *thread, uint32_t new_state)
{
    uint32_t expected = TAM_RUNNING | TAM_HELD;
    if (!__atomic_compare_exchange_n(&thread->state, &expected, new_state, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_RELAXED))
        return false;
    if (__atomic_sub_fetch(&tam_parking.unanswered, 1, __ATOMIC_SEQ_CST) == 0)
        tam_futex_wake(&tam_parking.unanswered, 1);
    return true;
}

// Whether a record that the thread's TLS does not name is the thread's all the same.
static bool recognise(struct tam_thread *thread)
{
    int id = (int)tam_syscall(SYS_gettid);
    if (__atomic_load_n(&thread->id, __ATOMIC_RELAXED) != id)
        return false;
    if (__atomic_load_n(&thread->handle, __ATOMIC_RELAXED)) {
        answer(thread, TAM_GONE); // This thread has inherited a dead one's number.
        return false;
    }
    // One made by a bare clone shares its parent's TLS.
    if (!tam_self && tam_thread_id_of(pthread_self()) == id)
        tam_thread_claim(thread);
    return true;
}

static void on_signal(struct tam_addressee *addressee, ucontext_t *context)
{
    struct tam_thread *thread =
        (void *)((char *)addressee - offsetof(struct tam_thread, addressee));
    if (thread != tam_self && !recognise(thread))
        return;
    __atomic_store_n(&thread->silent_stops, 0, __ATOMIC_RELAXED);
    if (tam_thread_mode(thread) != TAM_RUNNING)
        return;

    long call[6];
    bool lingers = __atomic_load_n(&tam_parking.slice_ns, __ATOMIC_RELAXED) > 0 &&
                   is_in_untimed_wait(context, call);
    thread->context = context;
    thread->fake_stack = tam_own_fake_stack();
    thread->lingers = lingers;
    thread->lacks_dynamic_tls = false;
    thread->lacks_foreign_tls = false;
    thread->registers.status = TAM_SUMMARY_STALE;
    thread->key_values.status = TAM_SUMMARY_STALE;
    if (!answer(thread, TAM_PARKED | TAM_HELD))
        return;

    long result = lingers ? linger(context, call) : -EAGAIN;
    tam_change_mode(thread, TAM_PARKED, TAM_RUNNING);
    if (result != -EAGAIN)
        tam_context_finish_syscall(context, result);
}

int tam_park_send_signal(struct tam_thread *thread)
{
    thread->addressee.on_signal = on_signal;
    return tam_send_stop_signal(tam_process_id, thread->id, &thread->addressee);
}
