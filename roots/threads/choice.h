// Whether collections take in every thread of the process, or only those that have a record.
#pragma once

#include "gc/os/base.h"

// The program may set it before initialisation, which fixes it.
extern TAM_HIDDEN bool tam_only_known_threads;

// Applies TAMIS_THREADS, as part of initialisation.
void tam_threads_choose(void);
// What the choice is, or else what it would be if it were made now.
bool tam_threads_choice_is_known(void);
