// What libtamis-malloc has handed out, as a root.
#pragma once

#include "roots/report.h"

void tam_malloc_memory_report(const struct tam_visit *visit);
