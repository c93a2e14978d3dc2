// The rounds of a concurrent collection: when to help, when to start another, when to finish.
// Needs the collector lock.
#pragma once

#include "gc/os/base.h"

// The pause that is to follow, if any. The lock has to be released first.
struct tam_next_pause {
    bool wanted;
    bool is_being_prepared; // Not yet, but a later step will want it.
    uint64_t limit_ns;      // For tam_collect_step.
};

// Opens a collection whose first pause will only read the roots.
void tam_rounds_begin(void);

// After a pause that has not finished the marking. `tried` says that it was meant to.
void tam_rounds_go_on(bool tried);

// Does the share of the marking that an allocation of this size owes, or one slice if `eager`.
struct tam_next_pause tam_rounds_advance(size_t request, bool eager);
