// Finds modules whose calls go to another emulated-TLS runtime, whose variables are no roots.
//
// It reads what the loader has bound each call to. That libgcc_s comes first in the search order
// proves nothing: most programs never use emulated TLS, and versions can overrule the order.
#pragma once

#include "gc/os/base.h"

// Complains once about each such module. Needs the collector lock and a frozen module list.
void tam_emutls_report_rivals(bool modules_changed);
