// Thousands of threads, four at a time, that each allocate a little.
#include "pattern.h"

static void *work(void *number)
{
    enum { BLOCKS = 200 };
    unsigned char *blocks[BLOCKS];
    uint64_t state = (uintptr_t)number;
    size_t sum = 0;
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = filled(draw_size(&state, 16, 7));
    for (size_t i = 0; i < BLOCKS; i++)
        sum += last_use(blocks[i]);
    return (void *)sum;
}

int main(void)
{
    for (int round = 0; round < 2500; round++)
        run_threads(work, 4);
}
