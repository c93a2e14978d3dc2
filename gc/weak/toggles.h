// Toggle references: before each collection the program says which of them are strong.
// Needs the collector lock.
#pragma once

#include "gc/os/base.h"

#include <gc/gc.h>

extern TAM_HIDDEN GC_toggleref_func tam_toggles_callback;

// False if memory is exhausted.
bool tam_toggles_add(void *object, bool strong);

void tam_toggles_ask(void);
void tam_toggles_mark_strong(void);
void tam_toggles_drop_dead(void);
