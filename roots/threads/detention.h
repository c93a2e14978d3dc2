// Keeping a program's only thread from making a child while a thread of the collector's own works.
//
// _Fork and a bare clone run no handlers, and their child could not finish what that thread had
// begun. A stop is no help, since it takes locks before it holds anyone. So the program's thread is
// asked to suspend itself, with no lock taken that a child could not seize. Stops may then come
// and go.
//
// For one internal thread at a time, which holds no lock.
#pragma once

#include "gc/os/base.h"

// The number of the program's only known thread. 0 if it has more, or the system has no such child.
int tam_detention_find_sole_thread(void);

// False if the thread cannot be detained just now. One that `must_sleep` is detained only in a
// system call, where it has none of libc's locks either.
bool tam_detention_begin(int thread_id, bool must_sleep);
void tam_detention_end(void);

void tam_detention_forget_in_child(void);
