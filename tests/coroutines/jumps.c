// Changes of stack that the collector is not told about: uc_link, setcontext and plain switches.
#include "fiber.h"

#include <criterion/criterion.h>

TestSuite(jumps, .timeout = 60);

static struct fiber *new_fiber(void (*body)(struct fiber *))
{
    return fiber_on(tamis_stack_new(STACK_BYTES, NULL), body);
}

static void end_at_once(struct fiber *self)
{
    (void)self;
}

// Runs a fiber that ends by jumping to this function's start, past the frame of the switch, as one
// whose uc_link is a scheduler's loop does. Then calls `next`.
OUTLINE void after_jump_back(struct fiber *fiber, void (*next)(void))
{
    ucontext_t *unused = calloc(1, sizeof *unused);
    volatile bool started = false;
    getcontext(&fiber->caller);
    if (!started) {
        started = true;
        starting = fiber;
        tamis_stack_switch(fiber->stack, swap, unused, &fiber->context);
    }
    free(unused);
    hold_around("a stack that was jumped back to", next);
}

static void collect_on_fiber(struct fiber *self)
{
    (void)self;
    collect();
}

static void collect_after_announced_switch(void)
{
    resume(new_fiber(collect_on_fiber));
}

static void collect_after_plain_switch(void)
{
    struct fiber *fiber = starting = new_fiber(collect_on_fiber);
    swap(&fiber->caller, &fiber->context);
}

static void jump_back_and_switch(void)
{
    after_jump_back(new_fiber(end_at_once), collect_after_announced_switch);
    after_jump_back(new_fiber(end_at_once), collect_after_plain_switch);
}

Test(jumps, back_to_the_threads_own_stack)
{
    jump_back_and_switch();
    join(start(run_scene, (intptr_t)jump_back_and_switch));
}

static struct fiber *scheduler;

static void schedule(struct fiber *self)
{
    (void)self;
    jump_back_and_switch();
}

Test(jumps, back_to_a_scheduler_that_is_a_coroutine)
{
    resume(new_fiber(schedule));
}

static void yield_scheduler(void)
{
    yield(scheduler);
    CHECK(tamis_stack_current() == scheduler->stack, "the current stack is still the old one");
}

static void leave_scheduler_unannounced(void)
{
    swap(&scheduler->context, &scheduler->caller);
}

static void jump_back_and_park(struct fiber *self)
{
    scheduler = self;
    after_jump_back(new_fiber(end_at_once), yield_scheduler);
    after_jump_back(new_fiber(end_at_once), leave_scheduler_unannounced);
}

Test(jumps, a_coroutine_that_was_jumped_back_to_may_park_in_either_way)
{
    struct fiber *fiber = new_fiber(jump_back_and_park);
    while (!fiber->done) {
        resume(fiber);
        collect();
    }
}

static void hold_and_leave_unannounced(struct fiber *self)
{
    volatile char above[8192] = {0};
    scheduler = self;
    hold_around("a stack that the collector never saw in use", leave_scheduler_unannounced);
    (void)above[0];
}

Test(jumps, a_new_stack_may_be_both_entered_and_left_unannounced)
{
    struct fiber *fiber = starting = new_fiber(hold_and_leave_unannounced);
    swap(&fiber->caller, &fiber->context);
    collect();
    swap(&fiber->caller, &fiber->context);
    cr_assert(fiber->done);
}

OUTLINE struct fiber *new_owned_fiber(struct batch *owner)
{
    return fiber_on(tamis_stack_new(STACK_BYTES, batch_object(owner, 0)), end_at_once);
}

Test(jumps, the_owner_of_a_stack_that_was_left_by_a_jump_can_die)
{
    size_t dead = 0;
    for (size_t i = 0; i < 20; i++) {
        struct batch *last_owner = batch_new("the owner of a finished coroutine", 1);
        struct fiber *fiber = new_owned_fiber(last_owner);
        scrub();
        after_jump_back(fiber, collect);
        dead += batch_dead(last_owner);
    }
    cr_assert_geq(dead, 15);
}

static ucontext_t inner_contexts[2];

static void enter_inner_stack(void)
{
    swap(&inner_contexts[0], &inner_contexts[1]);
}

static void collect_and_yield(void)
{
    collect();
    yield(scheduler);
}

static void run_inner_stack(struct fiber *self)
{
    char array[STACK_BYTES / 2] __attribute__((aligned(16)));
    scheduler = self;
    getcontext(&inner_contexts[1]);
    inner_contexts[1].uc_stack = (stack_t){.ss_sp = array, .ss_size = sizeof array};
    inner_contexts[1].uc_link = &inner_contexts[0];
    makecontext(&inner_contexts[1], collect_and_yield, 0);
    hold_around("the frames below an inner stack", enter_inner_stack);
}

Test(jumps, to_a_stack_in_a_local_array_of_a_coroutine)
{
    struct fiber *fiber = new_fiber(run_inner_stack);
    resume(fiber);
    collect();
    resume(fiber);
    cr_assert(fiber->done);
}

static void yield_scheduler_once(void)
{
    yield(scheduler);
}

// An entry function whose array ends where its own stack does, or nearly.
static void enter_with_inner_stack(void)
{
    char array[STACK_BYTES / 2] __attribute__((aligned(16)));
    getcontext(&inner_contexts[1]);
    inner_contexts[1].uc_stack = (stack_t){.ss_sp = array, .ss_size = sizeof array};
    inner_contexts[1].uc_link = &inner_contexts[0];
    makecontext(&inner_contexts[1], yield_scheduler_once, 0);
    hold_around("the frames below an entry function's inner stack", enter_inner_stack);
    scheduler->done = true;
}

Test(jumps, to_a_stack_in_a_local_array_of_the_entry_function)
{
    scheduler = new_fiber(end_at_once);
    makecontext(&scheduler->context, enter_with_inner_stack, 0);
    resume(scheduler);
    collect();
    control();
    resume(scheduler);
    cr_assert(scheduler->done);
}

static size_t padding_bytes;

OUTLINE struct batch *leave_pointers_below(void)
{
    struct {
        slot deep[HELD];
        char gap[48 * 1024];
    } frame;
    return hold("the dead part of a stack", frame.deep, HELD);
}

static void park_below_padding(struct fiber *self)
{
    volatile char padding[padding_bytes];
    padding[0] = 0;
    self->batch = leave_pointers_below();
    yield(self);
    (void)padding[0];
}

Test(jumps, a_parked_stack_is_never_taken_for_a_new_one)
{
    for (padding_bytes = 16; padding_bytes <= 1024; padding_bytes += 16) {
        struct fiber *fiber = new_fiber(park_below_padding);
        resume(fiber);
        check_reclaimed(fiber->batch);
        tamis_stack_free(fiber->stack);
    }
}
