// A number for the call stack of each allocation, found in a few nanoseconds with or without frame
// pointers. Any thread may ask at any time, but not again from within.
#pragma once

#include "gc/inspect/linux/frames.h"

enum { TAM_MOST_STACK_FRAMES = 64 };

// Before the first of the others. A stack is cut after `depth` frames.
void tam_stacks_set_depth(size_t depth);

// `record` is a frame record: the caller's frame pointer, then the return address. Returns 0 if
// memory is exhausted, or if the caller is the dynamic loader, which keeps what it allocates in
// ways of its own.
uint32_t tam_stack_number(void *const *record);

// How many different stacks this process has met.
size_t tam_stacks_count(void);

// Whether the number is 0, or was given out before the fork that made this process. Takes no lock.
bool tam_stack_is_foreign(uint32_t number);

// Returns the depth, which is 0 if no stack has this number. Two may stand for the same frames.
size_t tam_stack_frames(uint32_t number, tam_frame frames[TAM_MOST_STACK_FRAMES]);

void tam_stacks_forget_in_child(void);
