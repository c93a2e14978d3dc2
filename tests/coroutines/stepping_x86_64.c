// A collection after every single instruction of a switch, by the processor's trap flag.
#include "fiber.h"

#include <criterion/criterion.h>

#include <signal.h>

enum { TRAP_FLAG = 0x100 };

static volatile bool stepping;
static int steps;

static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    steps++;
    collect_for_sure();
}

static void start_stepping(void)
{
    stepping = true;
    raise(SIGTRAP);
}

static void bounce(struct fiber *self)
{
    slot stack[HELD];
    struct batch *b = hold("a switching coroutine", stack, HELD);
    struct batch *in_register = batch_new("a switching coroutine's register", 1);
    void *object = batch_object(in_register, 0);
    scrub();
    yield(self);
    yield(self);
    stepping = false;
    check_held(b, stack);
    check_object(in_register, 0, object);
    start_stepping();
}

static void drive(void)
{
    slot owner = GC_MALLOC(16);
    struct fiber *fiber = fiber_on(tamis_stack_new(STACK_BYTES, owner), bounce);
    resume(fiber);
    start_stepping();
    while (!fiber->done)
        resume(fiber);
    stepping = false;
}

static void drive_from_fiber(struct fiber *self)
{
    (void)self;
    hold_around("the resuming coroutine", drive);
}

static void step_through_switches(int flags)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | flags},
              NULL);
    hold_around("the thread's own stack", drive);
    slot owner = GC_MALLOC(16);
    resume(fiber_on(tamis_stack_new(STACK_BYTES, owner), drive_from_fiber));
    CHECK(steps > 500, "only %d instructions were stepped", steps);
    control();
}

Test(stepping, a_collection_at_any_instruction_is_safe, .timeout = 120)
{
    step_through_switches(0);
}

Test(stepping, also_from_an_alternate_stack, .timeout = 120)
{
    sigaltstack(&(stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES}, NULL);
    step_through_switches(SA_ONSTACK);
}
