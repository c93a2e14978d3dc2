// Shares a pass over a weak table out among the markers. For the leader, in a pause, once marking
// is complete.
#pragma once

#include "gc/os/table.h"

// Visits each unsettled entry once, on any thread. The visitor may change that entry's tag, and the
// memory that the entry stands for, but neither the table nor any mark.
void tam_weak_share_pass(const struct tam_table *table, void (*visit)(void *entry));
