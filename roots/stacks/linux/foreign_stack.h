// A stack that nobody has described: all that is known is that it goes up from the stack pointer.
#pragma once

#include "roots/report.h"

// Reports from `begin`, which is `sp` less any red zone, for as far as the stack can reach.
// `declared_bottom` is the program's latest word on where the thread's stack ends, or NULL.
void tam_foreign_stack_report(const struct tam_visit *visit, char *sp, char *begin,
                              char *declared_bottom);

// Around all of a visit's reports. The second reports what they have left over.
void tam_foreign_stacks_begin_visit(void);
void tam_foreign_stacks_end_visit(const struct tam_visit *visit);
