// Finds modules whose calls go to another emulated-TLS runtime, whose variables are no roots.
//
// It reads what the loader has bound each call to. That libgcc_s comes first in the search order
// proves nothing: most programs never use emulated TLS, and versions can overrule the order.
#pragma once

#include "gc/os/base.h"

// Our __emutls_get_address. Since the collector refers to it, a static link always includes it,
// even if only shared libraries use emulated TLS.
TAM_HIDDEN void *tam_emutls_get_address(void *control_object);

// Complains once about each such module. Needs the collector lock and a frozen module list.
void tam_emutls_report_rivals(bool modules_changed);
