// What Windows adds to gc/os/memory.h.
#pragma once

#include "gc/os/memory.h"

// The first address from this one on that is not set aside for the collector.
char *tam_os_skip_own_memory(char *address);
