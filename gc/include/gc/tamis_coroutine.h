/* Coroutine stacks. Tamis does not switch stacks itself: it wraps the runtime's own switch, such
 * as swapcontext, and from that knows which part of each parked stack is in use.
 *
 * A stack is either a root or has an owner, which is any collected object. An owned stack keeps
 * objects alive only while its owner is reachable or a thread runs on it. When the owner is
 * collected the stack is freed, and its handle is no longer valid. */
#ifndef TAMIS_COROUTINE_H
#define TAMIS_COROUTINE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct tamis_stack tamis_stack;

/* Allocates a stack of at least `bytes`, whose pages cost nothing until they are used. `owner` is
 * NULL for a root. Until the stack first runs, only its top KiB is scanned. Returns NULL with errno
 * set to ENOMEM, or to EINVAL for more than 1 GiB or an owner that is no collected object. */
tamis_stack *tamis_stack_new(size_t bytes, const void *owner);

/* The same for the runtime's own memory, which must stay readable until the stack is freed. Leave
 * guard pages out. Until the stack first runs, all of it is scanned. EINVAL also means no memory
 * was given. */
tamis_stack *tamis_stack_register(void *base, size_t bytes, const void *owner);

/* Forgets a stack on which no thread runs, and releases its memory if Tamis allocated it. NULL is
 * ignored. */
void tamis_stack_free(tamis_stack *stack);

/* Gives the stack another owner, or makes it a root. Returns 0, or -1 with errno set to EINVAL. */
int tamis_stack_set_owner(tamis_stack *stack, const void *owner);

/* The lowest address and the size, as makecontext wants them. */
void *tamis_stack_base(const tamis_stack *stack);
size_t tamis_stack_size(const tamis_stack *stack);

/* The stack that the calling thread last switched to, or NULL for the thread's own. */
tamis_stack *tamis_stack_current(void);

/* Calls jump(a, b), which is to switch to the stack `to`; NULL is the calling thread's own stack.
 * Returns when `jump` does, that is when this coroutine is resumed, on whichever thread.
 *
 * The caller's frames and registers are scanned while it is parked. The frame of `jump` and the
 * context that it saves are not, so they may be anywhere, and must hold the only pointer to
 * nothing. A parked stack must not be both resumed and left again without this call; see
 * docs/coroutines.md. Takes no lock, and is safe against a collection at any instruction. */
void tamis_stack_switch(tamis_stack *to, void (*jump)(void *a, void *b), void *a, void *b);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
