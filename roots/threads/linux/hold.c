#include "roots/threads/linux/hold.h"

#include "gc/os/system.h"
#include "roots/threads/linux/absent.h"
#include "roots/threads/linux/discover.h"
#include "roots/threads/linux/park.h"

#include <errno.h>

// A thread on another core usually answers within this many turns, sooner than a sleep could end.
enum { SPINS = 200 };

#define FIRST_PAUSE (TAM_NS_PER_MS / 20)
#define LONGEST_PAUSE (5 * TAM_NS_PER_MS / 2)

// Signals to a thread that has them blocked pile up, and count against the user's limit.
enum { EAGER_SIGNALS = 64, THEN_ONE_SIGNAL_IN = 32 };

struct tam_holding tam_holding;

bool tam_may_be_absent(const struct tam_thread *thread)
{
    pthread_t handle = __atomic_load_n(&thread->handle, __ATOMIC_RELAXED);
    const struct tam_stop_request *request = tam_holding.request;
    return !request->wakes_all &&
           (!request->must_park || request->must_park != (handle ? handle : thread->listed_handle));
}

static void stop_awaiting_one(void)
{
    __atomic_fetch_sub(&tam_parking.unanswered, 1, __ATOMIC_SEQ_CST);
}

static void give_up_on(struct tam_thread *thread)
{
    // It may have answered on its way out, or the heir to its number may have done so.
    if (tam_thread_change_state(thread, TAM_RUNNING | TAM_HELD, TAM_GONE))
        stop_awaiting_one();
}

static bool send_signal(struct tam_thread *thread)
{
    tam_holding.handler_checked = tam_holding.handler_checked || tam_install_stop_handler();
    int error = tam_holding.handler_checked ? tam_park_send_signal(thread) : EPERM;
    thread->signal_unsent = error != 0;
    if (error != ESRCH || tam_thread_exists(thread->id))
        return true;
    give_up_on(thread);
    return false;
}

static bool ask_for_answer(struct tam_thread *thread)
{
    tam_holding.signalled++;
    __atomic_fetch_add(&tam_parking.unanswered, 1, __ATOMIC_SEQ_CST);
    uint32_t silent_stops = __atomic_fetch_add(&thread->silent_stops, 1, __ATOMIC_SEQ_CST);
    tam_task_sight(thread->id, &thread->idleness.sighting);
    bool is_spawning = tam_is_spawning(&thread->idleness.sighting);
    bool has_one_pending = silent_stops > 0 && !thread->signal_unsent;
    bool has_enough =
        is_spawning || (silent_stops > EAGER_SIGNALS && silent_stops % THEN_ONE_SIGNAL_IN != 0);
    if (!(has_one_pending && has_enough) && !send_signal(thread))
        return false;
    if (is_spawning && !thread->signal_unsent && tam_may_be_absent(thread) &&
        tam_hold_spawning(thread))
        stop_awaiting_one();
    return true;
}

bool tam_thread_hold(struct tam_thread *thread)
{
    uint32_t state;
    do
        state = __atomic_load_n(&thread->state, __ATOMIC_RELAXED);
    while (!tam_thread_change_state(thread, state, (state & ~TAM_DOZING) | TAM_HELD));
    tam_holding.any_left_running |= (state & TAM_MODE_BITS) == TAM_INACTIVE && !thread->internal;
    return (state & TAM_MODE_BITS) != TAM_RUNNING || ask_for_answer(thread);
}

bool tam_thread_is_awaited(const struct tam_thread *thread)
{
    return __atomic_load_n(&thread->state, __ATOMIC_ACQUIRE) == (TAM_RUNNING | TAM_HELD);
}

static void chase_silent_threads(void)
{
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next) {
        if (!tam_thread_is_awaited(thread))
            continue;
        if (tam_thread_will_never_answer(thread))
            give_up_on(thread);
        else if (thread->signal_unsent)
            send_signal(thread);
    }
}

static uint32_t unanswered(void)
{
    return __atomic_load_n(&tam_parking.unanswered, __ATOMIC_SEQ_CST);
}

bool tam_await_answers(uint64_t patience_ns)
{
    for (int spin = 0; spin < SPINS && unanswered() == 1; spin++)
        tam_cpu_relax();
    uint64_t pause = FIRST_PAUSE;
    uint64_t silence = 0;
    for (uint32_t left; (left = unanswered()) != 0;) {
        if (silence >= patience_ns)
            return false;
        if (tam_futex_wait(&tam_parking.unanswered, left, pause))
            continue;
        if (unanswered() == left)
            chase_silent_threads();
        silence = unanswered() == left ? silence + pause : 0;
        pause = tam_min(2 * pause, LONGEST_PAUSE);
    }
    return true;
}

void tam_thread_release(struct tam_thread *thread)
{
    if (__atomic_load_n(&thread->state, __ATOMIC_RELAXED) & TAM_ABSENT) {
        tam_absent_release(thread);
        return;
    }
    uint32_t state = __atomic_fetch_and(&thread->state, ~TAM_HELD, __ATOMIC_SEQ_CST);
    if (state == (TAM_RUNNING | TAM_HELD))
        stop_awaiting_one();
    else if ((state & TAM_MODE_BITS) == TAM_GONE)
        tam_thread_bury(thread);
}
