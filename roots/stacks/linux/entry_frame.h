// Recognising the oldest frame of a stack that makecontext has set up, by its return address.
// Needs the collector lock.
#pragma once

#include "roots/stacks/inner_stack.h"

#include <ucontext.h>

// The first word in this readable range that is such a return address, or NULL.
const tam_word *tam_find_entry_frame(const void *begin, const void *end);

// What depends on the processor, in entry_frame_*.c.

// The function that makecontext has put in this context returns to an address that is less than
// tam_entry_return_bytes above this one. That is a power of two.
uintptr_t tam_entry_return_address(const ucontext_t *context);
extern TAM_HIDDEN const size_t tam_entry_return_bytes;
extern TAM_HIDDEN const bool tam_saves_return_below_locals;
// The bits of a saved return address that are the address.
uintptr_t tam_return_address_mask(void);
