// What the process is allowed: its affinity, and the limits of its control group and those above.
#pragma once

#include "gc/os/base.h"

// At least 1.
size_t tam_os_processors(void);

// How much more memory the group can take before the kernel kills something in it. File cache that
// the kernel could drop counts as room. SIZE_MAX if there is no limit.
size_t tam_os_memory_room(void);
