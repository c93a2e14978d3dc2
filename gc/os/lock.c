#include "gc/os/lock.h"

#include "gc/os/system.h"

// Most holders leave within a microsecond; a sleep and a wake-up cost several. A waiter looks
// seldom, as each look takes the lock's cache line from a holder that may be coming straight back.
enum { FIRST_SPINS = 16, MOST_SPINS = 128 };

struct tam_lock tam_collector_lock __attribute__((aligned(64)));
struct tam_lock tam_heap_lock __attribute__((aligned(64)));

bool tam_lock_within(struct tam_lock *lock, uint64_t timeout_ns)
{
    for (int spins = FIRST_SPINS; spins <= MOST_SPINS; spins *= 2) {
        for (int spin = 0; spin < spins; spin++)
            tam_cpu_relax();
        if (__atomic_load_n(&lock->state, __ATOMIC_RELAXED) == TAM_UNLOCKED && tam_try_lock(lock))
            return true;
    }
    while (__atomic_exchange_n(&lock->state, TAM_CONTENDED, __ATOMIC_ACQUIRE) != TAM_UNLOCKED &&
           !tam_os_seizes_lock())
        if (!tam_futex_wait(&lock->state, TAM_CONTENDED, timeout_ns))
            return false;
    tam_lock_note_holder(lock, tam_thread_token());
    return true;
}
