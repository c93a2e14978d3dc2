#include "roots/stacks/coroutine.h"

#include "gc/heap/extent.h"
#include "gc/os/message.h"
#include "gc/os/slab.h"
#include "roots/stacks/coroutine_memory.h"
#include "roots/threads/activity.h"

// Where a context library may leave arguments for a coroutine that has yet to start.
enum { START_FRAME_BYTES = 1024 };

static struct tam_slab slab = {.size = sizeof(struct tamis_stack)};
static struct tamis_stack *stacks;
static struct tamis_stack *dead_stacks;
static uint64_t visit_number;

static void link_stack(struct tamis_stack **list, struct tamis_stack *stack)
{
    stack->next = *list;
    stack->link = list;
    if (*list)
        (*list)->link = &stack->next;
    *list = stack;
}

static void unlink_stack(struct tamis_stack *stack)
{
    *stack->link = stack->next;
    if (stack->next)
        stack->next->link = stack->link;
}

struct tamis_stack *tam_coroutine_register(char *low, size_t bytes, const void *owner)
{
    struct tamis_stack *stack = tam_slab_take(&slab);
    if (!stack)
        return NULL;
    *stack = (struct tamis_stack){.low = low, .high = low + bytes, .owner = owner};
    char *object;
    char *object_end;
    stack->in_heap = tam_heap_extent(low, &object, &object_end);
    link_stack(&stacks, stack);
    if (tam_self && tam_coroutine_contains(stack, tam_stack_pointer()))
        tam_self->coroutine = stack;
    return stack;
}

struct tamis_stack *tam_coroutine_new(size_t bytes, const void *owner)
{
    char *low = tam_stack_memory_take(&bytes);
    if (!low)
        return NULL;
    struct tamis_stack *stack = tam_coroutine_register(low, bytes, owner);
    if (!stack) {
        tam_stack_memory_give(low, bytes);
        return NULL;
    }
    stack->ours = true;
    stack->parked.sp = stack->high - START_FRAME_BYTES;
    return stack;
}

void tam_coroutine_free(struct tamis_stack *stack)
{
    unlink_stack(stack);
    if (stack->on_free)
        stack->on_free();
    if (stack->ours)
        tam_stack_memory_give(stack->low, (size_t)(stack->high - stack->low));
    // A thread may still name it as its previous stack.
    *stack = (struct tamis_stack){0};
    tam_slab_give(&slab, stack);
}

void tam_roots_forget_dead_owners(bool (*is_live)(const void *owner))
{
    for (struct tamis_stack *stack = stacks, *next; stack; stack = next) {
        next = stack->next;
        if (stack->owner && !is_live(stack->owner)) {
            unlink_stack(stack);
            link_stack(&dead_stacks, stack);
        }
    }
}

void tam_coroutines_release_dead(void)
{
    while (dead_stacks)
        tam_coroutine_free(dead_stacks);
}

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

// Not inlined, or the compiler might reuse the TLS address of the thread that the coroutine left.
static TAM_NOINLINE void arrive(struct tamis_stack *stack)
{
    struct tam_thread *self = switching_thread();
    self->coroutine = stack;
    tam_compiler_barrier();
    __atomic_store_n(&note_of(self, stack)->sp, NULL, __ATOMIC_RELAXED);
}

// Only a collection reads these stores, and it stops the thread first.
TAM_NOINLINE void tam_coroutine_switch(struct tamis_stack *to, void (*jump)(void *, void *),
                                       void *a, void *b)
{
    struct tam_thread *self = switching_thread();
    struct tamis_stack *from = self->coroutine;
    struct tam_note *note = note_of(self, from);
    note->fake_stack = tam_own_fake_stack();
    __atomic_store_n(&note->sp, TAM_SPILL_REGISTERS(), __ATOMIC_RELAXED);
    self->previous_coroutine = from;
    tam_compiler_barrier();
    self->coroutine = to;
    // A new stack never passes through `arrive`, which erases the other notes.
    if (to && tam_unlikely(to->parked.sp == to->high - START_FRAME_BYTES))
        __atomic_store_n(&to->parked.sp, NULL, __ATOMIC_RELAXED);
    jump(a, b);
    arrive(from);
}

void tam_coroutines_begin_visit(void)
{
    visit_number++;
}

struct tamis_stack *tam_coroutine_announced_at(const struct tam_thread *thread, const char *sp)
{
    if (tam_coroutine_contains(thread->coroutine, sp))
        return thread->coroutine;
    return tam_coroutine_contains(thread->previous_coroutine, sp) ? thread->previous_coroutine
                                                                  : NULL;
}

struct tamis_stack *tam_coroutine_search(const char *sp)
{
    struct tamis_stack *stack = stacks;
    while (stack && !tam_coroutine_contains(stack, sp))
        stack = stack->next;
    return stack;
}

static void keep_owner(const struct tam_visit *visit, const struct tamis_stack *stack)
{
    tam_report(visit, TAM_ROOT_COROUTINE, &stack->owner, &stack->owner + 1);
}

void tam_coroutine_keep_current(const struct tam_visit *visit, const struct tam_thread *thread)
{
    if (thread->coroutine)
        keep_owner(visit, thread->coroutine);
}

void tam_coroutine_report_running(const struct tam_visit *visit, struct tamis_stack *stack,
                                  char *begin)
{
    stack->running_in_visit = visit_number;
    keep_owner(visit, stack);
    tam_report_frames(visit, TAM_ROOT_COROUTINE, begin > stack->low ? begin : stack->low,
                      stack->high);
}

void tam_coroutines_report_parked(const struct tam_visit *visit)
{
    struct tam_visit in_stack = *visit;
    for (const struct tamis_stack *stack = stacks; stack; stack = stack->next) {
        if (stack->running_in_visit == visit_number)
            continue;
        in_stack.owner = stack->owner;
        in_stack.fake_stack = tam_surviving_fake_stack(stack->parked.fake_stack);
        if (stack->in_heap)
            tam_report(&in_stack, TAM_ROOT_COROUTINE, &stack->low, &stack->low + 1);
        char *sp = __atomic_load_n(&stack->parked.sp, __ATOMIC_RELAXED);
        if (tam_coroutine_contains(stack, sp))
            tam_report_frames(&in_stack, TAM_ROOT_COROUTINE, sp, stack->high);
        else if (stack->ours)
            tam_report_touched(tam_report_frames, &in_stack, TAM_ROOT_COROUTINE, stack->low,
                               stack->high);
        else
            tam_report_frames(&in_stack, TAM_ROOT_COROUTINE, stack->low, stack->high);
    }
}
