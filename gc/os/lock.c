#include "gc/os/lock.h"

#include "gc/os/system.h"

// Most holders leave within a microsecond; a sleep and a wake-up cost several. A waiter looks
// seldom, as each look takes the lock's cache line from a holder that may be coming straight back.
enum { FIRST_SPINS = 16, MOST_SPINS = 128 };

struct tam_lock tam_collector_lock __attribute__((aligned(64)));
struct tam_lock tam_heap_lock __attribute__((aligned(64)));

bool *tam_is_same_process;
bool tam_work_is_fragile;

bool tam_is_unprepared_child(void)
{
    if (!tam_is_same_process || __atomic_load_n(tam_is_same_process, __ATOMIC_ACQUIRE))
        return false;
    if (__atomic_load_n(&tam_work_is_fragile, __ATOMIC_RELAXED))
        tam_fatal(
            "this process was made by _Fork or a bare clone while its parent had several threads, "
            "and cannot use the heap; use fork");
    return true;
}

static bool change_state(struct tam_lock *lock, uint32_t from, uint32_t to)
{
    return __atomic_compare_exchange_n(&lock->state, &from, to, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

// `held` is the state that the caller wants the lock in.
static bool acquire(struct tam_lock *lock, uint32_t held, uint64_t timeout_ns)
{
    for (int spins = FIRST_SPINS;;) {
        uint32_t seen = __atomic_load_n(&lock->state, __ATOMIC_RELAXED);
        if (seen != TAM_UNLOCKED && spins <= MOST_SPINS) {
            for (int spin = 0; spin < spins; spin++)
                tam_cpu_relax();
            spins *= 2;
        } else if (seen == TAM_UNLOCKED || tam_os_seizes_lock() ||
                   (tam_is_unprepared_child() && (seen & TAM_SEIZABLE))) {
            if (change_state(lock, seen, held | (seen & TAM_CONTENDED)))
                break;
        } else if (change_state(lock, seen, seen | TAM_CONTENDED)) {
            if (!tam_futex_wait(&lock->state, seen | TAM_CONTENDED, timeout_ns))
                return false;
            held |= TAM_CONTENDED; // It may have been woken in place of others.
        }
    }
    tam_lock_note_holder(lock, tam_thread_token());
    return true;
}

bool tam_lock_within(struct tam_lock *lock, uint64_t timeout_ns)
{
    return acquire(lock, TAM_LOCKED, timeout_ns);
}

void tam_lock_seizably(struct tam_lock *lock)
{
    acquire(lock, TAM_LOCKED | TAM_SEIZABLE, TAM_FOREVER);
}
