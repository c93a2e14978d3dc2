// Registration, stack bottoms and blocking regions.
#include <tamis.h>

#include "gc/os/message.h"
#include "gc/process/init.h"
#include "roots/stacks/stack.h"
#include "roots/threads/activity.h"

static struct tam_thread *this_thread(const char *caller)
{
    tam_ensure_initialized();
    struct tam_thread *self = tam_thread_self();
    if (!self)
        tam_fatal("%s: no memory for the thread's record", caller);
    return self;
}

int GC_register_my_thread(const struct GC_stack_base *base)
{
    // The thread that initialises the collector is registered by that.
    struct tam_thread *self = this_thread(__func__);
    if (self->registered)
        return GC_DUPLICATE;
    self->registered = true;
    *tam_declared_bottom(self) = base->mem_base;
    return GC_SUCCESS;
}

int GC_unregister_my_thread(void)
{
    if (tam_self)
        tam_self->registered = false;
    return GC_SUCCESS;
}

int GC_thread_is_registered(void)
{
    return tam_self && tam_self->registered;
}

void GC_register_altstack(void *stack, GC_word stack_size, void *altstack, GC_word altstack_size)
{
    struct tam_thread *self = this_thread(__func__);
    TAM_LOCK_SCOPE();
    if (stack)
        *tam_declared_bottom(self) = (char *)stack + stack_size;
    // A signal stack is recognised by the frame that the kernel puts on it.
    (void)altstack, (void)altstack_size;
}

int GC_get_stack_base(struct GC_stack_base *base)
{
    base->mem_base = tam_own_stack_bottom();
    return GC_SUCCESS;
}

void *GC_call_with_stack_base(GC_stack_base_func function, void *data)
{
    struct GC_stack_base base = {.mem_base = &base};
    return function(&base, data);
}

void *GC_get_my_stackbottom(struct GC_stack_base *base)
{
    struct tam_thread *self = this_thread(__func__);
    char *declared = __atomic_load_n(tam_declared_bottom(self), __ATOMIC_RELAXED);
    base->mem_base = declared ? declared : tam_own_stack_bottom();
    return self;
}

void GC_set_stackbottom(void *handle, const struct GC_stack_base *base)
{
    if (!handle && __atomic_load_n(&tam_initialized, __ATOMIC_ACQUIRE))
        handle = this_thread(__func__);
    __atomic_store_n(tam_declared_bottom(handle), base->mem_base, __ATOMIC_RELAXED);
}

void GC_set_sp_corrector(GC_sp_corrector_proc corrector)
{
    TAM_LOCK_SCOPE();
    tam_sp_corrector = corrector;
}

GC_sp_corrector_proc GC_get_sp_corrector(void)
{
    TAM_LOCK_SCOPE();
    return tam_sp_corrector;
}

void *GC_do_blocking(GC_fn_type function, void *data)
{
    return tam_call_blocking(function, data);
}

void *GC_call_with_gc_active(GC_fn_type function, void *data)
{
    return tam_call_active(function, data);
}

int tamis_scan_known_threads_only(void)
{
    TAM_LOCK_SCOPE();
    if (!tam_initialized)
        tam_only_known_threads = true;
    return tam_only_known_threads;
}

void tamis_thread_opt_out(void)
{
    tam_opt_out();
}

void tamis_thread_opt_in(void)
{
    tam_opt_in();
}
