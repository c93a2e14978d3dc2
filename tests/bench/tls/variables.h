// A module of word-sized emulated variables, built once for each runtime.
#pragma once

#include <stdint.h>

enum { VARIABLES = 1000, ACCESSES_PER_CALL = 8 };

struct variables {
    // Adds one to each of the first ACCESSES_PER_CALL variables.
    void (*increment)(void);
    void (*assign_all)(const uintptr_t values[VARIABLES]);
};

extern const struct variables variables;
