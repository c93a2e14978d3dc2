// Replaces realloc with one that wipes the old block, and that a thread can ask to call meet()
// twice after that block is freed and before the new one is returned.
#pragma once

#include "threads.h"

#include <malloc.h>
#include <stdbool.h>

static __thread volatile bool pause_next_realloc;

void *realloc(void *old, size_t bytes)
{
    void *moved = malloc(bytes);
    if (moved && old) {
        size_t old_bytes = malloc_usable_size(old);
        memcpy(moved, old, old_bytes < bytes ? old_bytes : bytes);
        explicit_bzero(old, old_bytes);
        free(old);
    }
    if (pause_next_realloc) {
        pause_next_realloc = false;
        meet();
        meet();
    }
    return moved;
}
