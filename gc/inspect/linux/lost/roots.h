// The roots of the leak check. They are those of gc/malloc/trace.h, less two places that are full
// of stale pointers and would hide leaks by chance: the frames of exit itself, which lie where
// those of main did, and the stacks that glibc keeps after their threads have ended.
#pragma once

#include "roots/roots.h"

// Called from this exit handler, before the threads are stopped.
void tam_lost_roots_note_exit(void (*handler)(void *));

// As tam_malloc_visit_roots.
bool tam_lost_roots_visit(tam_root_visitor *visit, void *context);
