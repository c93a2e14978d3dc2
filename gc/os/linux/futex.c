#include "gc/os/lock.h"

#include "gc/os/system.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

// From <linux/futex.h>, which musl's compiler wrapper cannot see.
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 };

bool tam_futex_wait(uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    struct timespec timeout = {.tv_sec = (time_t)(timeout_ns / TAM_NS_PER_S),
                               .tv_nsec = (long)(timeout_ns % TAM_NS_PER_S)};
    return tam_syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected,
                       timeout_ns == TAM_FOREVER ? NULL : &timeout) != -ETIMEDOUT;
}

void tam_futex_wake(uint32_t *word, int count)
{
    // A wake-up that a sandbox refuses in passing would leave a thread asleep for good.
    enum { TRIES = 3 };
    for (int i = 0; i < TRIES && tam_syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count) < 0; i++)
        continue;
}

bool tam_os_seizes_lock(void)
{
    return false;
}
