// As much of <ucontext.h> as the actors and the tests use, since Windows has none. Its own fibers
// will not do here: they come with their stacks, which then cannot die with an owner.
#pragma once

#include <stddef.h>

typedef struct {
    void *ss_sp;
    int ss_flags;
    size_t ss_size;
} stack_t;

typedef struct ucontext {
    void *sp; // The registers are saved on the stack.
    void (*function)(void);
    stack_t uc_stack;
    struct ucontext *uc_link;
} ucontext_t;

int getcontext(ucontext_t *context);
// The function takes no arguments, and may return only if there is a link.
void makecontext(ucontext_t *context, void (*function)(void), int argument_count);
int swapcontext(ucontext_t *from, const ucontext_t *to);
