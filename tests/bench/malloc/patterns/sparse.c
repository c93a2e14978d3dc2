// Stacks that stay mostly untouched, each with a few small blocks.
#include "pattern.h"

int main(void)
{
    enum { TASKS = 10000, STACK_BYTES = 256 << 10, USED_BYTES = 6000, RECORDS = 8 };
    static unsigned char *stacks[TASKS], *records[TASKS][RECORDS];
    uint64_t state = 1;
    size_t sum = 0;
    for (size_t i = 0; i < 3 * (size_t)TASKS; i++) {
        size_t task = i < TASKS ? i : draw(&state, TASKS);
        free(stacks[task]);
        stacks[task] = malloc(STACK_BYTES);
        if (!stacks[task])
            abort();
        memset(stacks[task] + STACK_BYTES - USED_BYTES, 1, USED_BYTES);
        for (size_t j = 0; j < RECORDS; j++) {
            sum += last_use(records[task][j]);
            records[task][j] = filled(draw_size(&state, 32, 5));
        }
    }
    printf("%zu\n", sum + stacks[0][STACK_BYTES - 1]);
}
