// Coroutine stacks that the program has described. <gc/tamis_coroutine.h> has the contract.
//
//   coroutine.c         their life
//   coroutine_scan.c    what a collection scans of them
//   coroutine_changes.c which of them a pause can skip
//   coroutine_switch.c  the switch, and the notes that it leaves
//   coroutine_index.c   which stack an address is in
//   coroutine_meter.c   how much memory the owned ones use
//   coroutine_audit.c   whether the program keeps the switch's contract
//
// Why a collection is safe at any instruction of a switch:
//   - The switch spills its registers, notes its stack pointer, and keeps that frame until it is
//     resumed. So from the note up, the stack holds all that the coroutine still needs.
//   - A stack that some thread's stack pointer is in is scanned from there, whatever was noted.
//   - The note is erased on resuming. A stack with neither a note nor a thread is scanned whole.
//
// A longjmp or a uc_link changes stacks behind our back. So what a thread last switched to is only
// a hint, which counts if its stack pointer agrees. And a note points at a seal in the frame of the
// switch, and counts only while no later frame has overwritten that. A large frame can pass over
// the seal, though. So when a thread turns out not to be where it last switched to, the notes that
// it may have jumped past are doubted: that stack's own, and those of the stacks that wait for it.
#pragma once

#include "roots/modules/range_set.h"
#include "roots/report.h"
#include "roots/stacks/coroutine_memory.h"
#include "roots/threads/thread.h"

// Where a context library may leave a first frame and arguments, at the top of a stack.
enum { TAM_START_FRAME_BYTES = 1024 };

struct tamis_stack {
    struct tam_range in_index; // First, so that a node of the index is the stack.
    char *low;
    char *high;
    struct tam_note parked;
    struct tamis_stack *resumer;   // The stack that waits for this one. Only a hint. Atomic.
    const void *owner;             // NULL for a root.
    struct tam_stack_block *block; // Or NULL.
    size_t place;                  // In tam_coroutines.
    uint64_t running_in_visit;
    uint64_t scanned_in_visit; // During it, or ahead of the next.
    size_t scanned_bytes;
    uint64_t digest;      // Of what was scanned, if digests are kept.
    size_t charged_bytes; // What the pacer has been told that it uses.
    bool in_heap;
    bool ours; // Tamis allocated the memory.
    bool dead; // Its owner is, and it waits to be freed.
    struct {
        uint64_t parking; // A number that no other has. Atomic.
        uint64_t digested_parking;
        uint64_t digest;
    } audit;
};

// A stack pointer at the very top belongs to an empty stack.
TAM_INLINE bool tam_coroutine_contains(const struct tamis_stack *stack, const char *sp)
{
    return stack && sp > stack->low && sp <= stack->high;
}

// Stands for a note on a stack that Tamis allocated and that is not known to have run. No real
// stack pointer is odd.
TAM_INLINE char *tam_coroutine_new_note(const struct tamis_stack *stack)
{
    return stack->high - 1;
}

void tam_coroutine_switch(struct tamis_stack *to, void (*jump)(void *, void *), void *a, void *b);
// Call with the stack that a thread is really on, or NULL if it is on no described one. The thread
// must be the caller, stopped or dead.
void tam_coroutine_check_arrival(struct tam_thread *thread, struct tamis_stack *found);

// What the word at a note's stack pointer holds while the note is good. It is no pointer.
TAM_INLINE uintptr_t tam_note_seal(const struct tam_note *note)
{
    return ~(uintptr_t)note;
}

// These need the collector lock. NULL if memory is exhausted.
struct tamis_stack *tam_coroutine_new(size_t bytes, const void *owner);
struct tamis_stack *tam_coroutine_register(char *low, size_t bytes, const void *owner);
void tam_coroutine_free(struct tamis_stack *stack);
void tam_coroutine_set_owner(struct tamis_stack *stack, const void *owner);
// Frees the stacks that tam_roots_forget_dead_owners has set aside.
void tam_coroutines_release_dead(void);
