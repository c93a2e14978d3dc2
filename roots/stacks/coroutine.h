// Coroutine stacks that the program has described. <gc/tamis_coroutine.h> has the contract.
//
// Why a collection is safe at any instruction of a switch:
//   - The switch spills its registers, notes its stack pointer, and keeps that frame until it is
//     resumed. So from the note up, the stack holds all that the coroutine still needs.
//   - A stack that some thread's stack pointer is in is scanned from there, whatever was noted.
//   - The note is erased on resuming, and a stack with neither a note nor a thread is scanned
//   whole.
#pragma once

#include "roots/report.h"
#include "roots/threads/thread.h"

struct tamis_stack {
    struct tamis_stack *next;
    struct tamis_stack **link;
    char *low;
    char *high;
    struct tam_note parked;
    const void *owner; // NULL for a root.
    uint64_t running_in_visit;
    void (*on_free)(void); // May be NULL.
    bool in_heap;
    bool ours; // Tamis allocated the memory.
};

// A stack pointer at the very top belongs to an empty stack.
TAM_INLINE bool tam_coroutine_contains(const struct tamis_stack *stack, const char *sp)
{
    return stack && sp > stack->low && sp <= stack->high;
}

void tam_coroutine_switch(struct tamis_stack *to, void (*jump)(void *, void *), void *a, void *b);

// These need the collector lock. NULL if memory is exhausted.
struct tamis_stack *tam_coroutine_new(size_t bytes, const void *owner);
struct tamis_stack *tam_coroutine_register(char *low, size_t bytes, const void *owner);
void tam_coroutine_free(struct tamis_stack *stack);
// Frees the stacks that tam_roots_forget_dead_owners has set aside.
void tam_coroutines_release_dead(void);

// The rest is for a visit: first `begin`, then each thread, and last the parked stacks.
void tam_coroutines_begin_visit(void);
// The stack at this stack pointer, if it is one that the thread has just switched from or to.
struct tamis_stack *tam_coroutine_announced_at(const struct tam_thread *thread, const char *sp);
// The same out of all stacks, in linear time.
struct tamis_stack *tam_coroutine_search(const char *sp);
void tam_coroutine_keep_current(const struct tam_visit *visit, const struct tam_thread *thread);
void tam_coroutine_report_running(const struct tam_visit *visit, struct tamis_stack *stack,
                                  char *begin);
void tam_coroutines_report_parked(const struct tam_visit *visit);
