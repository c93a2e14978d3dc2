// Wiping what the collector's own calls leave on a thread's stack.
//
// A function saves the program's registers in its frame, and they stay there once it has returned.
// The program's later frames cover that place, and need not write to all of it. What a call leaves
// every time is replaced every time, but a rare one's litter can last for ever: a deep recursion
// then keeps something from each of its earlier runs.
//
// So a rare path returns through one of these, from a function that saves no register itself. Each
// returns its argument.
#pragma once

#include "gc/os/base.h"

// For the first frame or two, which is where the program's registers go.
void *tam_wipe_frames(void *result);

// Begins the definition of a static function that returns a pointer, and is such a path.
#define TAM_TIDY(name, parameters, arguments)                                                      \
    static TAM_NOINLINE void *name##_untidily parameters;                                          \
    static TAM_NOINLINE void *name parameters                                                      \
    {                                                                                              \
        return tam_wipe_frames(name##_untidily arguments);                                         \
    }                                                                                              \
    static void *name##_untidily parameters

// About as far down as a refill or a pause goes, so that it needs no more stack than they do.
void *tam_wipe_deep_frames(void *result);
