// Only a collection reads what is stored here, and it stops the thread first.
#include "roots/stacks/coroutine.h"

#include "gc/os/message.h"
#include "roots/stacks/coroutine_index.h"
#include "roots/threads/activity.h"

// Where the thread last switched from outside any described stack: nearly always its scheduler's
// frame, which need not be looked up each time.
static _Thread_local const char *undescribed_sp;

static struct tam_thread *switching_thread(void)
{
    struct tam_thread *self = tam_thread_self();
    if (tam_unlikely(!self))
        tam_fatal("tamis_stack_switch: no memory for the thread's record");
    return self;
}

static struct tam_note *note_of(struct tam_thread *thread, struct tamis_stack *stack)
{
    return stack ? &stack->parked : &thread->parked;
}

// NULL for the thread's own stack, or any other that has not been described.
static struct tamis_stack *stack_in_use(const struct tam_thread *self, const char *sp)
{
    if (tam_coroutine_contains(self->coroutine, sp))
        return self->coroutine;
    if (tam_likely(sp == undescribed_sp))
        return NULL;
    struct tamis_stack *stack = tam_coroutine_at(sp);
    if (!stack)
        undescribed_sp = sp;
    return stack;
}

// Not inlined, or the compiler might reuse the TLS address of the thread that the coroutine left.
static TAM_NOINLINE void arrive(struct tamis_stack *stack)
{
    struct tam_thread *self = switching_thread();
    self->coroutine = stack;
    tam_compiler_barrier();
    __atomic_store_n(&note_of(self, stack)->sp, NULL, __ATOMIC_RELAXED);
}

TAM_NOINLINE void tam_coroutine_switch(struct tamis_stack *to, void (*jump)(void *, void *),
                                       void *a, void *b)
{
    // Unlike a local variable, this is sure to lie below the spilled registers.
    __builtin_unwind_init();
    size_t seal_bytes = sizeof(tam_word);
    __asm__("" : "+r"(seal_bytes));
    tam_word *seal = __builtin_alloca(seal_bytes);

    struct tam_thread *self = switching_thread();
    struct tamis_stack *from = stack_in_use(self, (char *)seal);
    struct tam_note *note = note_of(self, from);
    *seal = tam_note_seal(note);
    note->fake_stack = tam_own_fake_stack();
    tam_compiler_barrier();
    __atomic_store_n(&note->sp, (char *)seal, __ATOMIC_RELAXED);
    self->previous_coroutine = from;
    tam_compiler_barrier();
    self->coroutine = to;
    // A new stack never passes through `arrive`, which erases the other notes.
    if (to && tam_unlikely(to->parked.sp == tam_coroutine_new_note(to)))
        __atomic_store_n(&to->parked.sp, NULL, __ATOMIC_RELAXED);
    jump(a, b);
    arrive(from);
}
