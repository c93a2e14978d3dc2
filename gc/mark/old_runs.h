// Which pages are worth protecting for a young collection: stretches that a sweep has found mostly
// full, since no new object will dirty those.
#pragma once

#include "gc/os/base.h"

// Moves *page to the next stretch of old pages that is worth a call, and returns its end. If there
// is none, both are `last`. Pointer-free pages need no protection, but may lie inside it.
size_t tam_next_old_run(size_t *page, size_t last);
