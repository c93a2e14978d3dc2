// The stack that a thread was born with. For a held thread or the collecting one, during a visit.
#pragma once

#include "roots/report.h"
#include "roots/stacks/mappings.h"
#include "roots/threads/thread.h"

// The cold end of the stack that the kernel made, above the arguments and the environment, whose
// arrays the program may store pointers in. Safe at any time.
char *tam_initial_stack_bottom(void);

// Fills in thread->own_stack, which stays empty for a bare clone. False if it cannot be found.
bool tam_own_stack_find(struct tam_thread *thread);

// Widens thread->own_stack if the stack has grown to this address.
enum tam_answer tam_own_stack_contains(struct tam_thread *thread, const char *address);

// For when it is unknown how much is in use: reports all of it, or from `sp` if that is in it.
// False if its extent cannot be found.
bool tam_own_stack_report_whole(const struct tam_visit *visit, struct tam_thread *thread, char *sp);
