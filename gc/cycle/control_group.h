// How large the heap may grow within its control group's limit. Needs the collector lock.
#pragma once

#include "gc/os/base.h"

// Reads the group's figures again, unless it has just done so. `bytes` is what the heap has now.
void tam_control_group_ask(size_t bytes);
// SIZE_MAX if there is none.
size_t tam_control_group_ceiling(void);
