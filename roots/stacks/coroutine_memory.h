// Memory for coroutine stacks, in numbers far beyond the kernel's limit on mappings.
// Needs the collector lock.
#pragma once

#include "gc/os/base.h"

// Room for a signal's frame as well as the coroutine's own.
#define TAM_SMALLEST_STACK (16 * TAM_KIB)
#define TAM_LARGEST_STACK TAM_GIB

enum { TAM_BLOCK_STACKS = 512 };

// Small stacks of one size, side by side and each above its guard page, so that one system call
// tells which of them have been written. A block is never unmapped.
struct tam_stack_block {
    struct tam_stack_block *next;
    char *begin;
    size_t stride;
    size_t capacity;
    size_t used; // Those above have never been handed out.
    // These two belong to coroutine_changes.c.
    bool is_watched;
    struct tamis_stack *stacks[TAM_BLOCK_STACKS];
};

extern TAM_HIDDEN struct tam_stack_block *tam_stack_blocks;

struct tam_stack_memory {
    char *low;                     // NULL if memory is exhausted.
    struct tam_stack_block *block; // NULL for a large stack.
};

// Rounds the size up, and returns that much zeroed memory.
struct tam_stack_memory tam_stack_memory_take(size_t *bytes);
void tam_stack_memory_give(struct tam_stack_memory memory, size_t bytes);

// The rest is the system's part.

// Makes a page fault on any access, and returns the low end of the stack above it.
char *tam_stack_make_guard(char *guard);
// How often the process has touched a page for the first time. False if the system will not tell.
bool tam_count_page_faults(uint64_t *count);
