// Memory for coroutine stacks, in numbers far beyond the kernel's limit on mappings.
// Needs the collector lock.
#pragma once

#include "gc/os/base.h"

#define TAM_LARGEST_STACK TAM_GIB

// Rounds the size up, and returns the low end of that much zeroed memory, or NULL.
char *tam_stack_memory_take(size_t *bytes);
void tam_stack_memory_give(char *low, size_t bytes);
