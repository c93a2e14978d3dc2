// Which stack a thread is on, and how much of each of its stacks is in use.
#pragma once

#include "roots/report.h"
#include "roots/threads/thread.h"

// Lets the program move the point from which a thread's own stack is scanned. May be NULL.
extern TAM_HIDDEN void (*tam_sp_corrector)(void **sp, void *thread_handle);

// The calling thread becomes the one whose declared bottom is GC_stackbottom.
void tam_stacks_init(void);

// The cold end of the calling thread's own stack.
char *tam_own_stack_bottom(void);
// Where the program's word on the cold end of a thread's current stack is kept. It bounds only a
// stack that is not the thread's own. NULL stands for the main thread before initialisation.
char **tam_declared_bottom(struct tam_thread *thread);

// For a held thread or the collecting one. NULL if its stack is no root.
char *tam_stack_pointer_of(const struct tam_thread *thread);

// A visit calls `begin`, then `report` for each thread, and last `end`, which reports the stacks
// that no thread is on.
void tam_stacks_begin_visit(void);
void tam_stacks_end_visit(const struct tam_visit *visit);
// For a held thread or the collecting one. False if its stack cannot be found.
bool tam_stacks_report(const struct tam_visit *visit, struct tam_thread *thread);
