// What happens to ready finalizers after a collection.
#pragma once

#include "gc/os/base.h"

// Runs them or, if they are on demand, notifies the program. Returns whether any ran.
// No lock may be held.
bool tam_finalize_or_notify(void);
