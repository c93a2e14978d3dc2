// Start-up of the collector, which any entry point may be the first to need, and its reports at
// exit.
#pragma once

#include "gc/os/base.h"

extern TAM_HIDDEN bool tam_initialized;

TAM_COLD void tam_initialize(void);

// The collector lock must not be held.
TAM_INLINE void tam_ensure_initialized(void)
{
    if (tam_unlikely(!__atomic_load_n(&tam_initialized, __ATOMIC_ACQUIRE)))
        tam_initialize();
}
