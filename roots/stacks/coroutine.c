#include "roots/stacks/coroutine.h"

#include "gc/heap/extent.h"
#include "gc/os/memory.h"
#include "gc/os/slab.h"
#include "roots/stacks/coroutine_index.h"
#include "roots/stacks/coroutine_memory.h"
#include "roots/stacks/coroutine_meter.h"
#include "roots/stacks/linux/entry_frame.h"
#include "roots/stacks/linux/mappings.h"
#include "roots/threads/activity.h"

static struct tam_slab slab = {.size = sizeof(struct tamis_stack)};
static bool any_dead;
static uint64_t visit_number;

struct tamis_stack *tam_coroutine_register(char *low, size_t bytes, const void *owner)
{
    struct tamis_stack *stack = tam_slab_take(&slab);
    if (!stack)
        return NULL;
    *stack = (struct tamis_stack){.low = low, .high = low + bytes, .owner = owner};
    char *object;
    char *object_end;
    stack->in_heap = tam_heap_extent(low, &object, &object_end);
    tam_coroutine_index_add(stack);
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
    stack->parked.sp = tam_coroutine_new_note(stack);
    return stack;
}

void tam_coroutine_free(struct tamis_stack *stack)
{
    tam_coroutine_index_remove(stack);
    tam_coroutine_cancel_charge(stack);
    if (stack->ours)
        tam_stack_memory_give(stack->low, (size_t)(stack->high - stack->low));
    // A thread may still name it as its current or previous stack.
    *stack = (struct tamis_stack){0};
    tam_slab_give(&slab, stack);
}

void tam_roots_forget_dead_owners(bool (*is_live)(const void *owner))
{
    for (struct tamis_stack *stack = tam_coroutine_from(NULL); stack;
         stack = tam_coroutine_after(stack))
        if (stack->owner && !stack->dead && !is_live(stack->owner))
            any_dead = stack->dead = true;
}

void tam_coroutines_release_dead(void)
{
    if (!any_dead)
        return;
    any_dead = false;
    for (struct tamis_stack *stack = tam_coroutine_from(NULL), *next; stack; stack = next) {
        next = tam_coroutine_after(stack);
        if (stack->dead)
            tam_coroutine_free(stack);
    }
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

void tam_coroutine_keep_owner(const struct tam_visit *visit, const struct tamis_stack *stack)
{
    if (!stack->dead)
        tam_report(visit, TAM_ROOT_COROUTINE, &stack->owner, &stack->owner + 1);
}

void tam_coroutine_note_running(const struct tam_visit *visit, struct tamis_stack *stack)
{
    stack->running_in_visit = visit_number;
    if (stack->parked.sp == tam_coroutine_new_note(stack))
        stack->parked.sp = NULL;
    tam_coroutine_keep_owner(visit, stack);
}

void tam_coroutine_report_whole(const struct tam_visit *visit, const struct tamis_stack *stack)
{
    if (stack->ours)
        tam_report_touched(tam_report_frames, visit, TAM_ROOT_COROUTINE, stack->low, stack->high);
    else
        tam_report_sparse(tam_report_frames, visit, TAM_ROOT_COROUTINE, stack->low, stack->high);
}

// A new stack may have been entered and left unannounced. The page map shows that for sure. Without
// it, reading all of every new stack would be too dear, and traces below the start frame must do.
static bool holds_only_start_frame(const struct tamis_stack *stack)
{
    char *start = stack->high - TAM_START_FRAME_BYTES;
    char *lowest = start - TAM_START_FRAME_BYTES;
    if (tam_touched_pages_are_known()) {
        lowest = stack->low;
        tam_next_touched_pages(&lowest, stack->high);
        if (lowest != stack->high - tam_os_page_size())
            return false;
    }
    uintptr_t traces = 0;
    for (const tam_word *word = (const tam_word *)lowest; word < (const tam_word *)start; word++)
        traces |= *word;
    return traces == 0;
}

// Where the frames that are in use begin, or NULL if that is unknown.
static const char *parked_frames(const struct tamis_stack *stack)
{
    const char *sp = __atomic_load_n(&stack->parked.sp, __ATOMIC_RELAXED);
    if (!tam_coroutine_contains(stack, sp))
        return NULL;
    if (sp == tam_coroutine_new_note(stack))
        return holds_only_start_frame(stack) ? stack->high - TAM_START_FRAME_BYTES : NULL;
    bool is_sealed = *(const tam_word *)sp == tam_note_seal(&stack->parked);
    return is_sealed && !tam_has_inner_stack(sp, stack->high, TAM_START_FRAME_BYTES) ? sp : NULL;
}

static void report_parked(struct tam_visit *visit, const struct tamis_stack *stack)
{
    visit->owner = stack->owner;
    visit->fake_stack = tam_surviving_fake_stack(stack->parked.fake_stack);
    if (stack->in_heap)
        tam_report(visit, TAM_ROOT_COROUTINE, &stack->low, &stack->low + 1);
    const char *frames = parked_frames(stack);
    if (frames)
        tam_report_frames(visit, TAM_ROOT_COROUTINE, frames, stack->high);
    else
        tam_coroutine_report_whole(visit, stack);
}

// Each stack's frames are on a page of their own, far from any cache.
static const struct tamis_stack *prefetch_frames(const struct tamis_stack *stack)
{
    enum { LINE_BYTES = 64, MOST_BYTES = 512 };
    if (!stack)
        return NULL;
    const char *sp = __atomic_load_n(&stack->parked.sp, __ATOMIC_RELAXED);
    for (size_t at = 0; sp && at < MOST_BYTES && sp + at < stack->high; at += LINE_BYTES)
        __builtin_prefetch(sp + at);
    return tam_coroutine_after(stack);
}

void tam_coroutines_report_parked(const struct tam_visit *visit)
{
    enum { STACKS_AHEAD = 8 };
    struct tam_visit in_stack = *visit;
    const struct tamis_stack *stack = tam_coroutine_from(NULL);
    const struct tamis_stack *ahead = stack;
    for (size_t i = 0; i < STACKS_AHEAD; i++)
        ahead = prefetch_frames(ahead);
    for (; stack; stack = tam_coroutine_after(stack)) {
        ahead = prefetch_frames(ahead);
        if (!stack->dead && stack->running_in_visit != visit_number)
            report_parked(&in_stack, stack);
    }
}
