#include "gc/os/lock.h"

#include "gc/os/system.h"

// Most holders leave within a microsecond; a sleep and a wake-up cost several.
enum { SPINS = 100 };

struct tam_lock tam_collector_lock __attribute__((aligned(64)));
struct tam_lock tam_heap_lock __attribute__((aligned(64)));

bool tam_lock_within(struct tam_lock *lock, uint64_t timeout_ns)
{
    for (int spin = 0; spin < SPINS; spin++) {
        if (__atomic_load_n(&lock->state, __ATOMIC_RELAXED) == TAM_UNLOCKED && tam_try_lock(lock))
            return true;
        tam_cpu_relax();
    }
    while (__atomic_exchange_n(&lock->state, TAM_CONTENDED, __ATOMIC_ACQUIRE) != TAM_UNLOCKED)
        if (!tam_futex_wait(&lock->state, TAM_CONTENDED, timeout_ns))
            return false;
    tam_lock_note_holder(lock, (void *)pthread_self());
    return true;
}
