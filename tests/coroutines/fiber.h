// Coroutines on swapcontext. Their contexts are in malloc memory, where the collector never looks.
#pragma once

#include "tests/roots/scenes.h"

#include <tamis.h>

#include <ucontext.h>

enum { STACK_BYTES = 128 * 1024 };

struct fiber {
    tamis_stack *stack;
    void (*body)(struct fiber *self);
    struct batch *batch;
    tamis_stack *caller_stack;
    ucontext_t context;
    ucontext_t caller;
    bool done;
};

static _Thread_local struct fiber *starting;

OUTLINE void swap(void *from, void *to)
{
    swapcontext(from, to);
}

OUTLINE void resume(struct fiber *fiber)
{
    starting = fiber;
    fiber->caller_stack = tamis_stack_current();
    tamis_stack_switch(fiber->stack, swap, &fiber->caller, &fiber->context);
}

OUTLINE void yield(struct fiber *self)
{
    tamis_stack_switch(self->caller_stack, swap, &self->context, &self->caller);
}

// Ends by way of uc_link, with no notification.
OUTLINE void enter_fiber(void)
{
    struct fiber *self = starting;
    self->body(self);
    self->done = true;
}

OUTLINE struct fiber *fiber_on(tamis_stack *stack, void (*body)(struct fiber *))
{
    struct fiber *fiber = calloc(1, sizeof *fiber);
    CHECK(stack && fiber, "no stack: %s", strerror(errno));
    fiber->stack = stack;
    fiber->body = body;
    getcontext(&fiber->context);
    fiber->context.uc_stack.ss_sp = tamis_stack_base(stack);
    fiber->context.uc_stack.ss_size = tamis_stack_size(stack);
    fiber->context.uc_link = &fiber->caller;
    makecontext(&fiber->context, enter_fiber, 0);
    return fiber;
}

// Parks once, with objects both in its frame and in callee-saved registers.
OUTLINE void hold_and_yield(struct fiber *self)
{
    slot stack[HELD];
    struct batch *in_registers = batch_new("a parked coroutine's register", 5);
    void *first = batch_object(in_registers, 0);
    void *second = batch_object(in_registers, 1);
    void *third = batch_object(in_registers, 2);
    void *fourth = batch_object(in_registers, 3);
    void *fifth = batch_object(in_registers, 4);
    self->batch = hold("a coroutine's stack", stack, HELD);
    tamis_stack_switch(self->caller_stack, swap, &self->context, &self->caller);
    check_object(in_registers, 0, first);
    check_object(in_registers, 1, second);
    check_object(in_registers, 2, third);
    check_object(in_registers, 3, fourth);
    check_object(in_registers, 4, fifth);
    check_held(self->batch, stack);
    drop(stack, HELD);
}
