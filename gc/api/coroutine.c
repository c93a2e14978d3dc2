#include <tamis.h>

#include "gc/cycle/schedule.h"
#include "gc/heap/extent.h"
#include "gc/os/memory.h"
#include "gc/os/message.h"
#include "gc/process/init.h"
#include "roots/stacks/coroutine.h"
#include "roots/stacks/coroutine_memory.h"
#include "roots/stacks/coroutine_meter.h"
#include "roots/threads/activity.h"

#include <errno.h>

// Turns a pointer into the owner to one to its start. False if it is neither that nor NULL.
static bool find_owner(const void **owner)
{
    char *begin = NULL;
    char *end;
    if (*owner && !tam_heap_extent(*owner, &begin, &end))
        return false;
    *owner = begin;
    return true;
}

static tamis_stack *refuse(int error)
{
    errno = error;
    return NULL;
}

// Only a collection frees an owned stack, so the memory that such stacks use brings one nearer:
// what the others turn out to have touched, and a first page for the new one.
static void charge_for_new_stack(size_t bytes)
{
    tam_lock(&tam_collector_lock);
    tam_coroutine_refund = tam_schedule_drop_outside;
    // Before any collection, which would refund it.
    size_t touched = tam_coroutines_measure(bytes);
    tam_schedule.outside += touched;
    tam_schedule_spend(touched);
    tam_unlock(&tam_collector_lock);
    tamis_outside_add(tam_os_page_size());
}

tamis_stack *tamis_stack_new(size_t bytes, const void *owner)
{
    tam_ensure_initialized();
    if (bytes > TAM_LARGEST_STACK || !find_owner(&owner))
        return refuse(EINVAL);
    if (owner)
        charge_for_new_stack(bytes);
    TAM_LOCK_SCOPE();
    tamis_stack *stack = tam_coroutine_new(bytes, owner);
    if (owner && stack)
        stack->charged_bytes = tam_os_page_size();
    else if (owner)
        tam_schedule_drop_outside(tam_os_page_size());
    return stack ? stack : refuse(ENOMEM);
}

tamis_stack *tamis_stack_register(void *base, size_t bytes, const void *owner)
{
    tam_ensure_initialized();
    if (!base || bytes == 0 || bytes > UINTPTR_MAX - (uintptr_t)base || !find_owner(&owner))
        return refuse(EINVAL);
    if (!tam_thread_self())
        return refuse(ENOMEM);
    TAM_LOCK_SCOPE();
    tamis_stack *stack = tam_coroutine_register(base, bytes, owner);
    return stack ? stack : refuse(ENOMEM);
}

void tamis_stack_free(tamis_stack *stack)
{
    if (!stack)
        return;
    TAM_LOCK_SCOPE();
    if (!stack->high)
        tam_fatal("tamis_stack_free(%p): freed already, or its owner was collected", (void *)stack);
    if (tam_coroutine_contains(stack, tam_stack_pointer()))
        tam_fatal("tamis_stack_free(%p): the caller is running on this stack", (void *)stack);
    tam_coroutine_free(stack);
}

int tamis_stack_set_owner(tamis_stack *stack, const void *owner)
{
    if (!find_owner(&owner)) {
        errno = EINVAL;
        return -1;
    }
    TAM_LOCK_SCOPE();
    tam_coroutine_set_owner(stack, owner);
    return 0;
}

void *tamis_stack_base(const tamis_stack *stack)
{
    return stack->low;
}

size_t tamis_stack_size(const tamis_stack *stack)
{
    return (size_t)(stack->high - stack->low);
}

tamis_stack *tamis_stack_current(void)
{
    return tam_self ? tam_self->coroutine : NULL;
}

void tamis_stack_switch(tamis_stack *to, void (*jump)(void *a, void *b), void *a, void *b)
{
    tam_coroutine_switch(to, jump, a, b);
}
