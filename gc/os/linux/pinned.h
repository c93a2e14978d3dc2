// What write tracking has to know of gc/os/pinned.h's earlier answers. Takes no lock.
#pragma once

#include "gc/os/base.h"

// A thread that has now used a ring may have had it from another process.
// Then no protection that was set before the second call can be trusted.
bool tam_pinned_may_have_been_missed(void);
void tam_pinned_forget_answers(void);
