// What the program says of where its stacks end.
#include "roots/stacks/stack.h"

#include <gc.h>

char *GC_stackbottom;
void (*tam_sp_corrector)(void **sp, void *thread_handle);

void tam_stacks_init(void)
{
    if (tam_self)
        tam_self->primordial = true;
    if (!GC_stackbottom)
        GC_stackbottom = tam_own_stack_bottom();
}

char **tam_declared_bottom(struct tam_thread *thread)
{
    return !thread || thread->primordial ? &GC_stackbottom : &thread->declared_bottom;
}
