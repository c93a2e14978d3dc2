// Needs the collector lock.
#pragma once

#include "gc/os/base.h"

// Whether these newest frames of a stack seem to be on a second stack that is a local array of the
// first, so that frames below them may be live too. The stack's own entry frame, if it has one, is
// within `slack` bytes of the end.
bool tam_has_inner_stack(const void *begin, const void *end, size_t slack);
