#include "roots/threads/linux/stop.h"

#include "gc/os/message.h"
#include "gc/os/system.h"
#include "roots/stacks/linux/peek.h"
#include "roots/threads/linux/discover.h"
#include "roots/threads/linux/park.h"

#include <errno.h>
#include <limits.h>

#define NS_PER_US UINT64_C(1000)

// A thread may be unable to answer until another moves, as in musl's setuid. So a stop that gets no
// answer for a while lets everyone go and tries again, twice as patiently: 2.5 s in all.
#define FIRST_PATIENCE (10 * TAM_NS_PER_MS)
// Starting again means signalling every thread again.
#define PATIENCE_PER_THREAD (100 * NS_PER_US)
enum { ATTEMPTS = 8, MOST_ROUNDS = 64 };

// A thread on another core usually answers within this many turns, sooner than a sleep could end.
enum { SPINS = 200 };

// Signals to a thread that has them blocked pile up, and count against the user's limit.
enum { EAGER_SIGNALS = 64, THEN_ONE_SIGNAL_IN = 32 };

// Lingering threads wake once a slice, at about 5 us each: 5% of a core up to the longest slice.
enum { FEWEST_TO_LINGER = 32 };
#define SLICE_PER_THREAD (100 * NS_PER_US)
#define SHORTEST_SLICE (20 * TAM_NS_PER_MS)
#define LONGEST_SLICE (250 * TAM_NS_PER_MS)

// The least time that released threads get to themselves.
#define BREATHING_SPACE (100 * NS_PER_US)

enum outcome { STOPPED, TRY_AGAIN, HOPELESS };

GC_on_thread_event_proc tam_on_thread_event;

static uint64_t resumed_at;
static bool woke_threads;
static bool handler_checked;
static int silent_thread;

static void sleep_for(uint64_t ns)
{
    uint32_t never_changes = 0;
    tam_futex_wait(&never_changes, 0, ns);
}

void tam_let_threads_run(void)
{
    if (!__atomic_load_n(&woke_threads, __ATOMIC_RELAXED) ||
        tam_now_ns() - __atomic_load_n(&resumed_at, __ATOMIC_RELAXED) > BREATHING_SPACE)
        return;
    uint32_t left = UINT32_MAX;
    for (uint32_t before = 0; left > 0 && left != before;) {
        before = left;
        left = __atomic_load_n(&tam_parking.waiters, __ATOMIC_RELAXED);
        sleep_for(BREATHING_SPACE / 4);
    }
}

static uint64_t lingering_slice(void)
{
    return tam_min(tam_max(tam_thread_count * SLICE_PER_THREAD, SHORTEST_SLICE), LONGEST_SLICE);
}

static void set_lingering(uint64_t slice, uint64_t until)
{
    __atomic_store_n(&tam_parking.linger_until, until, __ATOMIC_RELAXED);
    __atomic_store_n(&tam_parking.slice_ns, slice, __ATOMIC_RELAXED);
}

static void choose_lingering(void)
{
    bool pays = tam_thread_count >= FEWEST_TO_LINGER &&
                tam_now_ns() - resumed_at < 2 * lingering_slice() && !tam_is_emulated();
    set_lingering(pays ? lingering_slice() : 0, TAM_FOREVER);
}

static void give_up_on(struct tam_thread *thread)
{
    // It may have answered on its way out, or the heir to its number may have done so.
    uint32_t expected = TAM_RUNNING | TAM_HELD;
    if (__atomic_compare_exchange_n(&thread->state, &expected, TAM_GONE, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST))
        __atomic_fetch_sub(&tam_parking.unanswered, 1, __ATOMIC_SEQ_CST);
}

static bool send_signal(struct tam_thread *thread)
{
    handler_checked = handler_checked || tam_install_stop_handler();
    int error = handler_checked ? tam_park_send_signal(thread) : EPERM;
    thread->signal_unsent = error != 0;
    if (error == ESRCH)
        give_up_on(thread);
    return error != ESRCH;
}

bool tam_thread_hold(struct tam_thread *thread)
{
    if (__atomic_fetch_or(&thread->state, TAM_HELD, __ATOMIC_SEQ_CST) != TAM_RUNNING)
        return true;
    __atomic_fetch_add(&tam_parking.unanswered, 1, __ATOMIC_SEQ_CST);
    uint32_t silent_stops = __atomic_fetch_add(&thread->silent_stops, 1, __ATOMIC_RELAXED);
    thread->signal_unsent = false;
    return (silent_stops > EAGER_SIGNALS && silent_stops % THEN_ONE_SIGNAL_IN != 0) ||
           send_signal(thread);
}

static bool is_awaited(const struct tam_thread *thread)
{
    return __atomic_load_n(&thread->state, __ATOMIC_ACQUIRE) == (TAM_RUNNING | TAM_HELD);
}

static void chase_silent_threads(void)
{
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next) {
        if (!is_awaited(thread))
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

// Patience runs out only while no thread answers.
static bool await_answers(uint64_t patience)
{
    for (int spin = 0; spin < SPINS && unanswered() == 1; spin++)
        tam_cpu_relax();
    uint64_t pause = 50 * NS_PER_US;
    uint64_t silence = 0;
    for (uint32_t left; (left = unanswered()) != 0;) {
        if (silence >= patience)
            return false;
        if (tam_futex_wait(&tam_parking.unanswered, left, pause))
            continue;
        if (unanswered() == left)
            chase_silent_threads();
        silence = unanswered() == left ? silence + pause : 0;
        pause = tam_min(2 * pause, FIRST_PATIENCE / 4);
    }
    return true;
}

// The gone go first, since a live thread may have taken over the handle of one.
static void sort_out_answers(void)
{
    bool any_unindexed = false;
    for (struct tam_thread *thread = tam_threads, *next; thread; thread = next) {
        next = thread->next;
        if (!tam_thread_is_alive(thread))
            tam_thread_bury(thread);
        else
            any_unindexed |= !thread->keys[TAM_BY_HANDLE];
    }
    for (struct tam_thread *thread = tam_threads; any_unindexed && thread; thread = thread->next)
        tam_thread_index_handle(thread);
}

static enum outcome blame_silent_thread(void)
{
    enum outcome outcome = TRY_AGAIN;
    for (const struct tam_thread *thread = tam_threads; thread; thread = thread->next) {
        if (!is_awaited(thread))
            continue;
        silent_thread = thread->id;
        if (__atomic_load_n(&thread->silent_stops, __ATOMIC_RELAXED) > ATTEMPTS)
            outcome = HOPELESS;
    }
    return outcome;
}

static enum outcome hold_all(uint64_t patience)
{
    tam_threads_check_process();
    handler_checked = false;
    silent_thread = 0;
    choose_lingering();
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next)
        if (thread != tam_self)
            tam_thread_hold(thread);

    // A thread may start another just before it stops.
    struct tam_search search = {0};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (!await_answers(patience + tam_thread_count * PATIENCE_PER_THREAD))
            return blame_silent_thread();
        sort_out_answers();
        enum tam_discovery discovery = tam_discover_threads(&search);
        if (discovery != TAM_LOOK_AGAIN)
            return discovery == TAM_FOUND_ALL ? STOPPED : HOPELESS;
    }
    return TRY_AGAIN;
}

static void release_all(void)
{
    for (struct tam_thread *thread = tam_threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread == tam_self)
            continue;
        uint32_t state = __atomic_fetch_and(&thread->state, ~TAM_HELD, __ATOMIC_SEQ_CST);
        if (state == (TAM_RUNNING | TAM_HELD))
            __atomic_fetch_sub(&tam_parking.unanswered, 1, __ATOMIC_SEQ_CST);
        else if ((state & TAM_MODE_BITS) == TAM_GONE)
            tam_thread_bury(thread);
    }
    bool any_waiting = false;
    if (tam_thread_count > 1) {
        __atomic_fetch_add(&tam_parking.releases, 1, __ATOMIC_SEQ_CST);
        any_waiting = __atomic_load_n(&tam_parking.waiters, __ATOMIC_SEQ_CST) > 0;
        if (any_waiting)
            tam_futex_wake(&tam_parking.releases, INT_MAX);
        __atomic_store_n(&resumed_at, tam_now_ns(), __ATOMIC_RELAXED);
        set_lingering(tam_parking.slice_ns, resumed_at + 2 * tam_parking.slice_ns);
    }
    __atomic_store_n(&woke_threads, any_waiting, __ATOMIC_RELAXED);
    tam_unlock(&tam_threads_lock);
}

static void announce(GC_EventType event)
{
    for (const struct tam_thread *thread = tam_threads; tam_on_thread_event && thread;
         thread = thread->next)
        if (tam_thread_mode(thread) == TAM_PARKED)
            tam_on_thread_event(event, (void *)thread->handle);
}

static void warn_of_silent_thread(void)
{
    static int latest;
    if (silent_thread && silent_thread != latest)
        tam_warn("not collecting: thread %lu does not answer the stop signal", silent_thread);
    latest = silent_thread;
}

bool tam_threads_stop(struct tam_stop_steps steps)
{
    enum outcome outcome = TRY_AGAIN;
    for (int attempt = 0; attempt < ATTEMPTS && outcome != HOPELESS; attempt++) {
        if (attempt > 0)
            sleep_for(TAM_NS_PER_MS);
        tam_let_threads_run();
        if ((steps.prepare && !steps.prepare()) || !tam_hold_back_signals())
            return false;
        tam_lock(&tam_threads_lock);
        outcome = hold_all(FIRST_PATIENCE << attempt);
        if (outcome == STOPPED && (!steps.confirm || steps.confirm())) {
            announce(GC_EVENT_THREAD_SUSPENDED);
            return true;
        }
        release_all();
        tam_admit_signals(); // A silent thread may be waiting for a handler on this one.
    }
    warn_of_silent_thread();
    return false;
}

void tam_threads_resume(void)
{
    announce(GC_EVENT_THREAD_UNSUSPENDED);
    release_all();
    tam_admit_stop_signal();
}
