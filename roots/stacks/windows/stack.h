// What is particular to the stacks of Windows.
#pragma once

#include "roots/stacks/stack.h"

// In place of tam_stacks_report, for a thread whose frames are no root.
void tam_stacks_pass_over(const struct tam_thread *thread);

// As the calling thread exits. Wine keeps a dead thread's stack for a while, and without this it
// would pass for a parked one.
void tam_stacks_seal_own(void);
