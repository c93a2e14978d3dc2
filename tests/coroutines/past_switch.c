// A parked coroutine is resumed by a jump to one of its older frames. It then goes deeper than its
// switch was, without writing there, and leaves unannounced.
#include "fiber.h"

#include <criterion/criterion.h>

TestSuite(past_switch, .timeout = 60);

enum { UNWRITTEN_BYTES = 32 * 1024 };

// In malloc memory, so that no register of theirs is a root.
static struct {
    ucontext_t older_frame; // Of the coroutine under test.
    ucontext_t left;        // Where it left unannounced.
    ucontext_t next;        // Where it went then.
    ucontext_t unused;
} * contexts;

static void (*park)(struct fiber *self);
static volatile bool has_ended;

static void leave_unannounced(void)
{
    swap(&contexts->left, &contexts->next);
}

OUTLINE void call_below(size_t bytes, void (*function)(void *), void *argument)
{
    char unwritten[bytes];
    GC_reachable_here(unwritten);
    function(argument);
    GC_reachable_here(unwritten);
}

static void call_park(void *self)
{
    park(self);
}

static void hold_and_leave(void *unused)
{
    (void)unused;
    hold_around("a stack that was resumed past its switch", leave_unannounced);
}

static void park_and_be_jumped_to(struct fiber *self)
{
    volatile bool has_parked = false;
    getcontext(&contexts->older_frame);
    if (!has_parked) {
        has_parked = true;
        call_below(UNWRITTEN_BYTES / 2, call_park, self);
        fail("the switch returned");
    }
    call_below(UNWRITTEN_BYTES, hold_and_leave, NULL);
    has_ended = true;
    setcontext(&contexts->next);
}

static struct fiber *new_fiber(void (*body)(struct fiber *))
{
    return fiber_on(tamis_stack_new(STACK_BYTES, NULL), body);
}

static struct fiber *new_subject(void (*way_to_park)(struct fiber *))
{
    contexts = calloc(1, sizeof *contexts);
    park = way_to_park;
    has_ended = false;
    return new_fiber(park_and_be_jumped_to);
}

static void collect_and_let_it_end(void)
{
    collect();
    control();
    swap(&contexts->next, &contexts->left);
    CHECK(has_ended, "the coroutine did not end");
}

static void announce_jump(struct fiber *subject)
{
    tamis_stack_switch(subject->stack, swap, &contexts->next, &contexts->older_frame);
}

Test(past_switch, by_a_switch_that_returns)
{
    struct fiber *subject = new_subject(yield);
    resume(subject);
    announce_jump(subject);
    collect_and_let_it_end();
}

// The coroutine comes back to this frame, and so no switch returns.
static void *announce_jump_for_good(void *subject)
{
    volatile bool has_jumped = false;
    getcontext(&contexts->next);
    if (!has_jumped) {
        has_jumped = true;
        tamis_stack_switch(((struct fiber *)subject)->stack, swap, &contexts->unused,
                           &contexts->older_frame);
    }
    return NULL;
}

static void end_at_once(struct fiber *self)
{
    (void)self;
}

Test(past_switch, with_a_collection_next)
{
    struct fiber *subject = new_subject(yield);
    resume(subject);
    announce_jump_for_good(subject);
    collect_and_let_it_end();
}

Test(past_switch, with_another_switch_next)
{
    struct fiber *subject = new_subject(yield);
    struct fiber *other = new_fiber(end_at_once);
    resume(subject);
    announce_jump_for_good(subject);
    resume(other);
    collect_and_let_it_end();
}

Test(past_switch, on_a_thread_that_ends_next)
{
    struct fiber *subject = new_subject(yield);
    resume(subject);
    join(start(announce_jump_for_good, (intptr_t)subject));
    collect_and_let_it_end();
}

static int levels;

// As an error does that is thrown out of nested coroutines.
static void nest_and_jump(struct fiber *self)
{
    (void)self;
    if (levels-- > 0)
        resume(new_fiber(nest_and_jump));
    setcontext(&contexts->older_frame);
}

Test(past_switch, from_a_coroutine_that_it_waits_for)
{
    for (int depth = 1; depth <= 3; depth++) {
        levels = depth;
        struct fiber *subject = starting = new_subject(nest_and_jump);
        tamis_stack_switch(subject->stack, swap, &contexts->next, &subject->context);
        collect_and_let_it_end();
    }
}

static void switch_and_collect(void)
{
    resume(new_fiber(end_at_once));
    collect_and_let_it_end();
}

Test(past_switch, on_the_threads_own_stack)
{
    struct fiber *next = new_fiber(end_at_once);
    new_subject(nest_and_jump);
    levels = 1;
    getcontext(&contexts->next);
    contexts->next.uc_stack = next->context.uc_stack;
    contexts->next.uc_link = &next->caller;
    makecontext(&contexts->next, switch_and_collect, 0);
    getcontext(&next->caller);
    if (!has_ended)
        park_and_be_jumped_to(NULL);
}
