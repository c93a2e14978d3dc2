#include "roots/threads/linux/stop.h"

#include "gc/os/linux/ring_users.h"
#include "gc/os/message.h"
#include "gc/os/system.h"
#include "roots/roots.h"
#include "roots/stacks/peek.h"
#include "roots/threads/linux/absent.h"
#include "roots/threads/linux/discover.h"
#include "roots/threads/linux/hold.h"
#include "roots/threads/linux/libc.h"
#include "roots/threads/linux/park.h"

#include <limits.h>

#define NS_PER_US UINT64_C(1000)

// A thread may be unable to answer until another moves, as in musl's setuid. So a stop that gets no
// answer for a while lets everyone go and tries again, twice as patiently: 2.5 s in all.
#define FIRST_PATIENCE (10 * TAM_NS_PER_MS)
// Starting again means signalling every thread again.
#define PATIENCE_PER_THREAD (100 * NS_PER_US)
enum { ATTEMPTS = 8, MOST_ROUNDS = 64 };

// A stop that catches a thread at a bad moment waits this many times for it to move on, in case it
// is one that is left running. Then it starts again, which may happen far more often than the
// above.
enum { SHORT_WAITS = 3, MOST_MISTIMINGS = 200 };
#define SHORT_WAIT (30 * NS_PER_US)

// The thread that keeps a stop from finishing may be waiting, itself or behind another, for the
// loader's lock. If any thread wants that, the stop gives way after each silence and after this
// many mistimings.
enum { MISTIMINGS_PER_TURN = 4 };

// The least time that released threads get to themselves.
#define BREATHING_SPACE (100 * NS_PER_US)

enum outcome { STOPPED, MISTIMED, TRY_AGAIN, HOPELESS };

GC_on_thread_event_proc tam_on_thread_event;

static uint64_t resumed_at;
static bool woke_threads;
static bool holds_libc_lock;
static int silent_thread;
// Since a stop last succeeded or failed for good.
static int silences;
static int mistimings;
// Atomic. Until then every stop gives way, or those that are queued would use up the attempts.
static uint64_t way_given_until;
static _Thread_local bool gave_way;

bool tam_world_stop_gave_way(void)
{
    return gave_way;
}

void tam_let_threads_run(void)
{
    if (gave_way) {
        uint64_t until = __atomic_load_n(&way_given_until, __ATOMIC_RELAXED);
        tam_sleep(tam_saturating_sub(until, tam_now_ns()));
        __atomic_compare_exchange_n(&way_given_until, &until, 0, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED); // Even if the program has frozen the clock.
    }
    gave_way = false;
    if (!__atomic_load_n(&woke_threads, __ATOMIC_RELAXED) ||
        tam_now_ns() - __atomic_load_n(&resumed_at, __ATOMIC_RELAXED) > BREATHING_SPACE)
        return;
    uint32_t left = UINT32_MAX;
    for (uint32_t before = 0; left > 0 && left != before;) {
        before = left;
        left = __atomic_load_n(&tam_parking.waiters, __ATOMIC_RELAXED);
        tam_sleep(BREATHING_SPACE / 4);
    }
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
        if (!tam_thread_is_awaited(thread))
            continue;
        silent_thread = thread->id;
        if (__atomic_load_n(&thread->silent_stops, __ATOMIC_RELAXED) > ATTEMPTS)
            outcome = HOPELESS;
    }
    return outcome;
}

// Returns whether it passed over any that are dozing.
static bool hold_the_wakeful(void)
{
    bool any_dozing = false;
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next) {
        if (thread == tam_self)
            continue;
        if (__atomic_load_n(&thread->state, __ATOMIC_RELAXED) == TAM_DOZING)
            any_dozing = true;
        else
            tam_thread_hold(thread);
    }
    return any_dozing;
}

static void hold_the_rest(void)
{
    const struct tam_thread *ahead = tam_threads_ahead();
    tam_peek_begin_series();
    tam_begin_holding_dozers();
    for (struct tam_thread *thread = tam_threads; thread; thread = thread->next) {
        if (ahead) {
            tam_prefetch_dozing(ahead);
            ahead = ahead->next;
        }
        uint32_t state = __atomic_load_n(&thread->state, __ATOMIC_RELAXED);
        if (thread != tam_self && !(state & TAM_HELD) && state != TAM_GONE &&
            !tam_hold_dozing(thread, !tam_may_be_absent(thread)))
            tam_thread_hold(thread);
    }
    tam_end_holding_dozers();
    tam_peek_end_series();
}

// A thread that is left running could start another, which would use the heap during the stop.
static bool keep_threads_from_starting(void)
{
    // After a stop by hand the program goes on, and may start a thread itself.
    if (!tam_holding.any_left_running || tam_holding.request->wakes_all || tam_only_known_threads ||
        !tam_libc_can_lock_threads())
        return true;
    for (int waits = 0; !holds_libc_lock && !(holds_libc_lock = tam_libc_try_lock_threads());
         waits++) {
        if (waits == SHORT_WAITS)
            return false;
        tam_sleep(SHORT_WAIT);
    }
    return true;
}

// A thread may start another just before it stops.
static enum outcome hold_newcomers(uint64_t patience)
{
    struct tam_search search = {0};
    for (int round = 0, waits = 0; round < MOST_ROUNDS; round++) {
        if (!tam_await_answers(patience))
            return blame_silent_thread();
        sort_out_answers();
        if (!keep_threads_from_starting())
            return MISTIMED;
        search.creators_run = holds_libc_lock;
        enum tam_discovery discovery = tam_discover_threads(&search);
        if (discovery == TAM_FOUND_ALL || discovery == TAM_CANNOT_TELL)
            return discovery == TAM_FOUND_ALL ? STOPPED : HOPELESS;
        if (discovery == TAM_ONE_IS_STARTING) {
            if (waits++ == SHORT_WAITS)
                return MISTIMED;
            tam_sleep(SHORT_WAIT);
        }
    }
    return TRY_AGAIN;
}

static enum outcome hold_all(const struct tam_stop_request *request, uint64_t patience)
{
    tam_threads_check_process();
    tam_holding = (struct tam_holding){.request = request};
    silent_thread = 0;
    patience += tam_thread_count * PATIENCE_PER_THREAD;
    if (!hold_the_wakeful())
        return hold_newcomers(patience);

    // Only once the others are still do the program's signal handlers stay as they are.
    if (!tam_await_answers(patience))
        return blame_silent_thread();
    size_t signalled_before = tam_holding.signalled;
    hold_the_rest();
    enum outcome outcome = hold_newcomers(patience);
    if (request->wakes_all) {
        tam_absent_take_down_detours();
        return outcome;
    }
    bool others_ran = tam_holding.signalled != signalled_before;
    return outcome == STOPPED && others_ran && !tam_dozers_are_still_held() ? MISTIMED : outcome;
}

static void release_all(void)
{
    if (holds_libc_lock)
        tam_libc_unlock_threads();
    holds_libc_lock = false;
    tam_absent_take_down_detours();
    for (struct tam_thread *thread = tam_threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread != tam_self)
            tam_thread_release(thread);
    }
    __atomic_fetch_add(&tam_parking.releases, 1, __ATOMIC_SEQ_CST);
    bool any_waiting = __atomic_load_n(&tam_parking.waiters, __ATOMIC_SEQ_CST) > 0;
    if (any_waiting) {
        tam_futex_wake(&tam_parking.releases, INT_MAX);
        __atomic_store_n(&resumed_at, tam_now_ns(), __ATOMIC_RELAXED);
    }
    __atomic_store_n(&woke_threads, any_waiting, __ATOMIC_RELAXED);
    tam_unlock(&tam_threads_lock);
}

static void announce(GC_EventType event)
{
    for (const struct tam_thread *thread = tam_threads; tam_on_thread_event && thread;
         thread = thread->next)
        if (tam_thread_mode(thread) == TAM_PARKED && !thread->internal)
            tam_on_thread_event(event, (void *)thread->handle);
}

// The threads that are parked have answered for themselves.
static void ask_about_rings(void)
{
    if (tam_self)
        tam_ring_users_ask_self(&tam_self->has_ring_buffers);
    if (tam_holding.any_left_running || tam_only_known_threads)
        tam_ring_users_assume_one();
    tam_ring_users_check_for_passers();
}

static void warn_of_silent_thread(void)
{
    static int latest;
    if (silent_thread && silent_thread != latest)
        tam_warn("not collecting: thread %lu does not answer the stop signal", silent_thread);
    latest = silent_thread;
}

static bool has_attempts_left(void)
{
    return silences < ATTEMPTS && mistimings < MOST_MISTIMINGS;
}

// Counts a failed attempt, and either waits for the next or gives way.
static void back_off(enum outcome outcome, bool may_give_way)
{
    ++*(outcome == MISTIMED ? &mistimings : &silences);
    uint64_t wait_ns = outcome == MISTIMED ? mistimings * SHORT_WAIT : TAM_NS_PER_MS;
    gave_way = may_give_way && has_attempts_left() &&
               (outcome != MISTIMED || mistimings % MISTIMINGS_PER_TURN == 0) &&
               tam_loader_is_wanted();
    if (gave_way)
        __atomic_store_n(&way_given_until, tam_now_ns() + MISTIMINGS_PER_TURN * wait_ns,
                         __ATOMIC_RELAXED);
    else
        tam_sleep(wait_ns);
}

bool tam_threads_stop(struct tam_stop_request request)
{
    tam_assert_held(&tam_collector_lock);
    gave_way = request.may_give_way && tam_now_ns() < way_given_until;
    if (gave_way)
        return false;
    while (has_attempts_left()) {
        tam_let_threads_run();
        if ((request.prepare && !request.prepare()) || !tam_hold_back_signals())
            return false;
        tam_lock(&tam_threads_lock);
        enum outcome outcome = hold_all(&request, FIRST_PATIENCE << silences);
        if (outcome == STOPPED && (!request.confirm || request.confirm())) {
            silences = mistimings = 0;
            ask_about_rings();
            announce(GC_EVENT_THREAD_SUSPENDED);
            return true;
        }
        release_all();
        tam_admit_signals(); // A silent thread may be waiting for a handler on this one.
        if (outcome == HOPELESS)
            break;
        back_off(outcome, request.may_give_way);
        if (gave_way)
            return false;
    }
    if (mistimings == MOST_MISTIMINGS)
        tam_warn("not collecting: a thread was starting or being joined in each of %lu stops",
                 mistimings);
    warn_of_silent_thread();
    silences = mistimings = 0;
    return false;
}

void tam_threads_resume(void)
{
    announce(GC_EVENT_THREAD_UNSUSPENDED);
    release_all();
    tam_admit_stop_signal();
}
