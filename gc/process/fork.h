// Keeps the collector whole across fork. The calls nest, so that a program which makes them by hand
// does no harm.
#pragma once

#include "gc/os/base.h"

// False if memory is exhausted.
bool tam_fork_init(void);
void tam_fork_install_handlers(void);

// Before a collection, in case _Fork or a bare clone has run no handlers. No lock may be held.
void tam_fork_catch_up(void);

// For when all other threads have vanished in the middle of their work. Needs the collector lock.
void tam_forget_other_threads(void);

void tam_fork_prepare(void);
void tam_fork_parent(void);
void tam_fork_child(void);
