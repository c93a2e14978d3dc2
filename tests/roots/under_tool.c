// A program with threads and a coroutine, to run under debugging tools.
#include "tests/coroutines/fiber.h"

#include <sys/mman.h>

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

// The collector has to probe for the end of this stack, which is no error of the program's.
static void run_below_a_gap(void)
{
    static ucontext_t caller, callee;
    char *stack =
        mmap(NULL, 2 * STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(stack + STACK_BYTES, STACK_BYTES);
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, scene, 0);
    swapcontext(&caller, &callee);
}

int main(void)
{
    try_every_way(scene);
    run_below_a_gap();
    struct fiber *fiber = fiber_on(tamis_stack_new(STACK_BYTES, NULL), hold_and_yield);
    resume(fiber);
    collect();
    resume(fiber);
    puts("ok");
    return 0;
}
