// Needs the collector lock.
#pragma once

#include "roots/report.h"

// Whether the newest frames of a stack, from `begin` up, seem to be on a second stack that is a
// local array of the first, so that frames below them may be live too. The stack's own entry frame,
// if it has one, is within `slack` bytes of `high`. The rest of the stack may be read, through
// `read`.
bool tam_has_inner_stack(tam_reporter *read, char *low, char *begin, const char *high,
                         size_t slack);
