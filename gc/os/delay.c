#include "gc/os/delay.h"

#include "gc/os/lock.h"

enum { ONE_IN = 16, LONGEST_NS = 200000 };

size_t tam_delay_seed;

void tam_delay_at_random(void)
{
    static uint64_t calls;
    uint64_t state = tam_delay_seed << 32 ^ __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
    uint64_t random = tam_random(&state);
    if (random % ONE_IN == 0)
        tam_sleep(random / ONE_IN % LONGEST_NS);
}
