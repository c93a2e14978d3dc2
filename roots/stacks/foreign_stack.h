// A stack that nobody has described: all that is known is that it goes up from the stack pointer.
#pragma once

#include "roots/report.h"

// Reports from `begin`, which is `sp` less any red zone, for as far as the stack can reach.
// `declared_bottom` is the program's latest word on where the thread's stack ends, or NULL.
void tam_foreign_stack_report(const struct tam_visit *visit, char *sp, char *begin,
                              char *declared_bottom);
