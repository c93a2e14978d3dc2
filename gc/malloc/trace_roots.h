// The roots of gc/malloc/trace.h that the collector does not have. The world is stopped.
#pragma once

#include "gc/os/base.h"

// Lists them for tam_malloc_visit_roots. Returns false if they cannot all be found.
bool tam_malloc_roots_open(bool *is_exact);
void tam_malloc_roots_close(void);
