// Turns the tools on as the environment asks, and has them write their results at exit.
#pragma once

#include "gc/os/base.h"

// GC_PRINT_STATS
extern TAM_HIDDEN bool tam_inspect_logs;

// Does nothing the second time. Needs the collector lock.
void tam_inspect_init(void);

// Once the collector is initialised. No lock may be held.
void tam_inspect_start(void);

// Whether tam_inspect_finish has anything to do.
bool tam_inspect_has_results(void);
// At exit. No lock may be held.
void tam_inspect_finish(void);
