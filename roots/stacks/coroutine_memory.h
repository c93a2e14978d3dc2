// Memory for coroutine stacks, in numbers far beyond the kernel's limit on mappings.
// Needs the collector lock.
#pragma once

#include "gc/os/base.h"

// Room for a signal's frame as well as the coroutine's own.
#define TAM_SMALLEST_STACK (16 * TAM_KIB)
#define TAM_LARGEST_STACK TAM_GIB

// Rounds the size up, and returns the low end of that much zeroed memory, or NULL.
char *tam_stack_memory_take(size_t *bytes);
void tam_stack_memory_give(char *low, size_t bytes);

// How often the process has touched a page for the first time. False if the system will not tell.
bool tam_count_page_faults(uint64_t *count);
