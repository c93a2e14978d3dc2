// Only a collection reads what is stored here, and it stops the thread first.
#include "roots/stacks/coroutine.h"

#include "gc/os/message.h"
#include "roots/stacks/coroutine_audit.h"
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

static void doubt(struct tam_note *note)
{
    __atomic_store_n(&note->is_doubted, true, __ATOMIC_RELAXED);
}

// Any of these stacks may have been freed or have moved on, and a needless doubt is harmless. The
// walk drops the links that it follows, so it ends, and costs no more than making them did.
void tam_coroutine_check_arrival(struct tam_thread *thread, struct tamis_stack *found)
{
    struct tamis_stack *announced = thread->coroutine;
    if (announced == found)
        return;
    // Most likely this is the middle of a switch, which should not cost other stacks their notes.
    if (found && found == thread->previous_coroutine) {
        doubt(note_of(thread, announced));
        return;
    }
    struct tamis_stack *stack = announced;
    for (; stack && stack != found;
         stack = __atomic_exchange_n(&stack->resumer, NULL, __ATOMIC_RELAXED))
        doubt(&stack->parked);
    if (stack != found)
        doubt(&thread->parked);
    // The thread may go on to leave that one unannounced too.
    if (announced)
        __atomic_store_n(&announced->resumer, found, __ATOMIC_RELAXED);
}

// A switch either goes back to the stack that waits for this one, or makes this one wait.
static void note_resumer(struct tamis_stack *from, struct tamis_stack *to)
{
    if (__atomic_load_n(&from->resumer, __ATOMIC_RELAXED) == to)
        __atomic_store_n(&from->resumer, NULL, __ATOMIC_RELAXED);
    else
        __atomic_store_n(&to->resumer, from, __ATOMIC_RELAXED);
}

// Not inlined, or the compiler might reuse the TLS address of the thread that the coroutine left.
static TAM_NOINLINE void arrive(struct tamis_stack *stack)
{
    struct tam_thread *self = switching_thread();
    if (tam_unlikely(self->coroutine != stack))
        tam_coroutine_check_arrival(self, stack);
    self->coroutine = stack;
    tam_compiler_barrier();
    __atomic_store_n(&note_of(self, stack)->sp, NULL, __ATOMIC_RELAXED);
    if (tam_unlikely(tam_coroutines_are_audited))
        tam_coroutine_audit_departure(self);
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
    if (tam_unlikely(self->coroutine != from))
        tam_coroutine_check_arrival(self, from);
    if (tam_unlikely(tam_coroutines_are_audited))
        tam_coroutine_audit_switch(self, from);
    if (from && to)
        note_resumer(from, to);
    struct tam_note *note = note_of(self, from);
    *seal = tam_note_seal(note);
    note->fake_stack = tam_own_fake_stack();
    __atomic_store_n(&note->is_doubted, false, __ATOMIC_RELAXED);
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
