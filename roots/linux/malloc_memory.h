// What libtamis-malloc has handed out, as a root.
#pragma once

#include "roots/report.h"

// Before there is any object.
void tam_malloc_memory_init(void);
void tam_malloc_memory_report(const struct tam_visit *visit);
