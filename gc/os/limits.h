// What the process is allowed: its affinity, and the limits of its control group and those above.
#pragma once

#include "gc/os/base.h"

// Applies TAMIS_CGROUP, and complains if its limits cannot be read. Called once, at start-up.
void tam_os_choose_group(void);

// At least 1.
size_t tam_os_processors(void);

// How much more memory the group can take before the kernel throttles it or kills something in it.
// Clean page cache counts as room. SIZE_MAX if there is no limit.
size_t tam_os_memory_room(void);
