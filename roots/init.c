#include "roots/roots.h"

#include "roots/stacks/stack.h"
#include "roots/threads/choice.h"

void tam_roots_init(void)
{
    tam_roots_init_system();
    tam_threads_choose();
    struct tam_thread *self = tam_thread_self();
    if (self)
        self->registered = true;
    tam_stacks_init();
}
