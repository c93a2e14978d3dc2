// Eight threads replace small blocks of their own at random.
#include "pattern.h"

static void *work(void *number)
{
    enum { SLOTS = 20000 };
    unsigned char *slots[SLOTS] = {0};
    uint64_t state = (uintptr_t)number;
    size_t sum = 0;
    for (int i = 0; i < 1500000; i++) {
        size_t slot = draw(&state, SLOTS);
        sum += last_use(slots[slot]);
        slots[slot] = filled(draw_size(&state, 8, 7));
    }
    return (void *)sum;
}

int main(void)
{
    run_threads(work, 8);
}
