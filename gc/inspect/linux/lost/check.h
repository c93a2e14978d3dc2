// TAMIS_LEAKS: tags each block from malloc with its stack, and at exit reports those that are lost.
#pragma once

#include <stdbool.h>

// As malloc's mode is chosen, which may be before any constructor. Returns whether it is asked for.
bool tam_leak_check_begin(void);
