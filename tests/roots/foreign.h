// Running on a stack that the collector was not told about.
#pragma once

#include "scenes.h"

#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 * 1024 };

OUTLINE void undergo(void)
{
    undergo_collections();
}

OUTLINE void hold_innermost(void)
{
    hold_around("the running stack", undergo);
}

OUTLINE void *map_stack(size_t bytes)
{
    void *stack = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(stack != MAP_FAILED, "mmap failed");
    return stack;
}

static void *foreign_stack;
static void (*foreign_body)(void) = hold_innermost;

OUTLINE void switch_to_foreign_stack(void)
{
    // Not on any stack, so that only the stack pointer leads to the foreign one.
    ucontext_t *contexts = calloc(2, sizeof *contexts);
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = foreign_stack, .ss_size = STACK_BYTES};
    contexts[1].uc_link = &contexts[0];
    foreign_stack = NULL;
    makecontext(&contexts[1], foreign_body, 0);
    CHECK(swapcontext(&contexts[0], &contexts[1]) == 0, "swapcontext failed");
    free(contexts);
}

OUTLINE void run_on(void *stack)
{
    foreign_stack = stack;
    hold_around("the stack that was left", switch_to_foreign_stack);
}
