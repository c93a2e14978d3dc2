#include "roots/stacks/coroutine.h"

#include "gc/heap/extent.h"
#include "gc/os/slab.h"
#include "roots/stacks/coroutine_changes.h"
#include "roots/stacks/coroutine_index.h"
#include "roots/stacks/coroutine_meter.h"
#include "roots/stacks/coroutine_scan.h"
#include "roots/threads/activity.h"

static struct tam_slab slab = {.size = sizeof(struct tamis_stack)};
static bool any_dead;

static struct tamis_stack *describe(struct tam_stack_memory memory, size_t bytes, const void *owner)
{
    struct tamis_stack *stack = tam_slab_take(&slab);
    if (!stack)
        return NULL;
    *stack = (struct tamis_stack){
        .low = memory.low, .high = memory.low + bytes, .owner = owner, .block = memory.block};
    if (!tam_coroutine_enlist(stack)) {
        *stack = (struct tamis_stack){0};
        tam_slab_give(&slab, stack);
        return NULL;
    }
    char *object;
    char *object_end;
    stack->in_heap = tam_heap_extent(stack->low, &object, &object_end);
    tam_coroutine_index_add(stack);
    if (tam_self && tam_coroutine_contains(stack, tam_stack_pointer()))
        tam_self->coroutine = stack;
    return stack;
}

struct tamis_stack *tam_coroutine_register(char *low, size_t bytes, const void *owner)
{
    return describe((struct tam_stack_memory){.low = low}, bytes, owner);
}

struct tamis_stack *tam_coroutine_new(size_t bytes, const void *owner)
{
    struct tam_stack_memory memory = tam_stack_memory_take(&bytes);
    if (!memory.low)
        return NULL;
    struct tamis_stack *stack = describe(memory, bytes, owner);
    if (!stack) {
        tam_stack_memory_give(memory, bytes);
        return NULL;
    }
    stack->ours = true;
    stack->parked.sp = tam_coroutine_new_note(stack);
    return stack;
}

void tam_coroutine_free(struct tamis_stack *stack)
{
    tam_coroutine_index_remove(stack);
    tam_coroutine_delist(stack);
    tam_coroutine_cancel_charge(stack);
    if (stack->ours)
        tam_stack_memory_give((struct tam_stack_memory){stack->low, stack->block},
                              (size_t)(stack->high - stack->low));
    // A thread may still name it as its current or previous stack.
    *stack = (struct tamis_stack){0};
    tam_slab_give(&slab, stack);
}

void tam_coroutine_set_owner(struct tamis_stack *stack, const void *owner)
{
    stack->owner = owner;
    tam_coroutine_unsettle(stack); // The new owner may be unmarked.
    if (!owner)
        tam_coroutine_cancel_charge(stack);
}

// The owners of settled stacks are marked.
void tam_roots_forget_dead_owners(bool (*is_live)(const void *owner))
{
    for (size_t place = tam_coroutines.settled; place < tam_coroutines.stacks.count; place++) {
        struct tamis_stack *stack = tam_coroutines.stacks.items[place];
        if (stack->owner && !stack->dead && !is_live(stack->owner))
            any_dead = stack->dead = true;
        tam_coroutine_try_to_settle(stack);
    }
}

void tam_coroutines_release_dead(void)
{
    if (!any_dead)
        return;
    any_dead = false;
    for (size_t place = tam_coroutines.stacks.count; place-- > tam_coroutines.settled;)
        if (tam_coroutines.stacks.items[place]->dead)
            tam_coroutine_free(tam_coroutines.stacks.items[place]);
}
