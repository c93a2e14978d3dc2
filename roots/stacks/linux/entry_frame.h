// Recognising the oldest frame of a stack that makecontext has set up, by its return address.
// Needs the collector lock.
#pragma once

#include "gc/os/base.h"

#include <ucontext.h>

// The first word in this readable range that is such a return address, or NULL.
const tam_word *tam_find_entry_frame(const void *begin, const void *end);

// Whether these newest frames of a stack seem to be on a second stack that is a local array of the
// first, so that frames below them may be live too. The stack's own entry frame, if it has one, is
// within `slack` bytes of the end.
bool tam_has_inner_stack(const void *begin, const void *end, size_t slack);

// What depends on the processor, in entry_frame_*.c.

// The function that makecontext has put in this context returns to an address that is less than
// tam_entry_return_bytes above this one.
uintptr_t tam_entry_return_address(const ucontext_t *context);
extern TAM_HIDDEN const size_t tam_entry_return_bytes;
// The bits of a saved return address that are the address.
uintptr_t tam_return_address_mask(void);
