// A program with threads and a coroutine, to run under debugging tools.
#include "tests/coroutines/fiber.h"

static _Thread_local slot local[HELD];

static void undergo(void)
{
    struct batch *b = hold("TLS", local, HELD);
    undergo_collections();
    check_held(b, local);
}

static void scene(void)
{
    hold_around("a stack", undergo);
}

int main(void)
{
    try_every_way(scene);
    struct fiber *fiber = fiber_on(tamis_stack_new(STACK_BYTES, NULL), hold_and_yield);
    resume(fiber);
    collect();
    resume(fiber);
    puts("ok");
    return 0;
}
