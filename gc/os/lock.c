#include "gc/os/lock.h"

#include "gc/os/system.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

// From <linux/futex.h>, which musl's compiler wrapper cannot see.
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 };

// Most holders leave within a microsecond; a sleep and a wake-up cost several.
enum { SPINS = 100 };

struct tam_lock tam_collector_lock __attribute__((aligned(64)));

bool tam_futex_wait(uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    struct timespec timeout = {.tv_sec = (time_t)(timeout_ns / TAM_NS_PER_S),
                               .tv_nsec = (long)(timeout_ns % TAM_NS_PER_S)};
    return tam_syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected,
                       timeout_ns == TAM_FOREVER ? NULL : &timeout) != -ETIMEDOUT;
}

void tam_futex_wake(uint32_t *word, int count)
{
    tam_syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count);
}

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
    return true;
}
