// How much memory owned stacks use. Only a collection frees such a stack, so the pacer must count
// it, and nothing but the kernel knows how deep a coroutine has been. Needs the collector lock.
#pragma once

#include "roots/stacks/coroutine.h"

// Gets back what was charged for a stack that is freed, or stops having an owner.
extern TAM_HIDDEN void (*tam_coroutine_refund)(size_t bytes);

// Call before allocating an owned stack of this size. Measures some of the existing ones, and
// returns how many more bytes the caller must charge for those.
size_t tam_coroutines_measure(size_t new_stack_bytes);

void tam_coroutine_cancel_charge(struct tamis_stack *stack);
