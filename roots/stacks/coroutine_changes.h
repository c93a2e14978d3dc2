// Which parked stacks a pause has to scan. Needs the collector lock.
//
// A stack is settled once it has been scanned with its owner marked. All that it holds is then
// marked for as long as marks last, unless it is written: by being resumed, by another coroutine
// through a pointer, or by a system call. The kernel's write tracking shows all three. So only a
// stack in a watched block is ever settled, and it is unsettled again when a page shows as written.
//
// As gc/os/pinned.h requires, a pause has to come between protecting a stack and settling it.
#pragma once

#include "gc/os/vector.h"
#include "roots/stacks/coroutine.h"

// Every described stack, with the settled ones first.
struct tam_coroutine_list {
    TAM_VECTOR(struct tamis_stack *) stacks;
    size_t settled;
    size_t settled_bytes; // Of their frames.
    size_t in_blocks;
};

extern TAM_HIDDEN struct tam_coroutine_list tam_coroutines;

// False if memory is exhausted.
bool tam_coroutine_enlist(struct tamis_stack *stack);
// Of the unsettled stacks, only the last changes its place.
void tam_coroutine_delist(struct tamis_stack *stack);

TAM_INLINE bool tam_coroutine_is_settled(const struct tamis_stack *stack)
{
    return stack->place < tam_coroutines.settled;
}

TAM_INLINE bool tam_coroutine_is_watched(const struct tamis_stack *stack)
{
    return stack->block && stack->block->is_watched;
}

// It changes places with the first unsettled stack.
void tam_coroutine_settle(struct tamis_stack *stack);
void tam_coroutine_unsettle(struct tamis_stack *stack);
void tam_coroutines_unsettle_all(void);

// While the program runs: protects every block, in as many calls as their deadlines make it take.
// The second returns whether that is done. The kernel's tracking has to be open.
void tam_coroutines_begin_protecting(void);
bool tam_coroutines_protect(uint64_t deadline_ns);

// In every pause that marks: finds out whether the protection can be trusted.
void tam_coroutines_check_protection(void);
// In a pause that may end marking: unsettles the stacks that have been written.
void tam_coroutines_find_written(void);
