// All described stacks, in the order of their addresses. Needs the collector lock, except as noted.
#pragma once

#include "roots/stacks/coroutine.h"

void tam_coroutine_index_add(struct tamis_stack *stack);
void tam_coroutine_index_remove(struct tamis_stack *stack);

// The first stack that starts at this address or above, and the one after another. May be NULL.
struct tamis_stack *tam_coroutine_from(const void *address);
TAM_INLINE struct tamis_stack *tam_coroutine_after(const struct tamis_stack *stack)
{
    return (struct tamis_stack *)stack->in_index.next;
}

// The stack that this stack pointer is in, or NULL. A thread may ask about its own stack pointer
// without the lock. It then never waits, and gets NULL if the index stays in flux for long.
struct tamis_stack *tam_coroutine_at(const char *sp);
