// WaitOnAddress will not do: it keeps its waiters under locks that a stopped thread may hold. Here
// each waiter takes a seat, with an event, and nothing is ever locked.
#include "gc/os/windows/futex.h"

#include "gc/os/system.h"
#include "gc/os/windows/api.h"

enum { SEATS = 1024, VACANT = 0, WOKEN = 1 };

// All atomic, and sequentially consistent: a waiter sits down and then reads the word, while a
// waker changes the word and then reads the seats, so one of them sees the other.
static struct seat {
    uintptr_t word; // The address that is waited on, or one of the two states.
    HANDLE event;
    HANDLE timer; // A wait's own timeout may run 16 ms late.
} seats[SEATS];
static size_t seats_used;

bool tam_lock_was_seized;

static bool change_seat(struct seat *seat, uintptr_t from, uintptr_t to)
{
    return __atomic_load_n(&seat->word, __ATOMIC_SEQ_CST) == from &&
           __atomic_compare_exchange_n(&seat->word, &from, to, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

static bool furnish(struct seat *seat)
{
    enum { HIGH_RESOLUTION = 2 };
    if (!seat->event)
        seat->event = CreateEventW(NULL, FALSE, FALSE, NULL);
    if (!seat->timer)
        seat->timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    return seat->event && seat->timer;
}

// False on a timeout.
static bool sleep_in(const struct seat *seat, uint64_t timeout_ns)
{
    // In units of 100 ns. A negative time counts from now.
    LARGE_INTEGER due = {.QuadPart = -(LONGLONG)(timeout_ns / 100 + 1)};
    bool is_timed =
        timeout_ns != TAM_FOREVER && SetWaitableTimer(seat->timer, &due, 0, NULL, NULL, FALSE);
    return WaitForMultipleObjects(1 + is_timed, (HANDLE[]){seat->event, seat->timer}, FALSE,
                                  INFINITE) != WAIT_OBJECT_0 + 1;
}

// The seat counts as woken until it is ready. NULL if all are taken.
static struct seat *take_seat(void)
{
    for (size_t i = 0; i < SEATS; i++) {
        if (!change_seat(&seats[i], VACANT, WOKEN))
            continue;
        size_t used = __atomic_load_n(&seats_used, __ATOMIC_SEQ_CST);
        while (used <= i && !__atomic_compare_exchange_n(&seats_used, &used, i + 1, true,
                                                         __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            continue;
        if (furnish(&seats[i]))
            return &seats[i];
        __atomic_store_n(&seats[i].word, VACANT, __ATOMIC_SEQ_CST);
        break;
    }
    return NULL;
}

bool tam_futex_wait(uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    TAM_KEEP_LAST_ERROR();
    struct seat *seat = take_seat();
    if (!seat) {
        Sleep(1);
        return timeout_ns > TAM_NS_PER_MS;
    }
    __atomic_store_n(&seat->word, (uintptr_t)word, __ATOMIC_SEQ_CST);
    bool timed_out =
        __atomic_load_n(word, __ATOMIC_SEQ_CST) == expected && !sleep_in(seat, timeout_ns);
    // If the event is set after all, the seat's next user returns early, which is allowed.
    return __atomic_exchange_n(&seat->word, VACANT, __ATOMIC_SEQ_CST) == WOKEN || !timed_out;
}

void tam_futex_wake(uint32_t *word, int count)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    size_t used = __atomic_load_n(&seats_used, __ATOMIC_SEQ_CST);
    for (size_t i = 0; i < used && count > 0; i++) {
        if (change_seat(&seats[i], (uintptr_t)word, WOKEN)) {
            SetEvent(seats[i].event);
            count--;
        }
    }
}

bool tam_os_seizes_lock(void)
{
    if (!RtlDllShutdownInProgress())
        return false;
    tam_lock_was_seized = true;
    return true;
}
